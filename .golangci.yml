version: "2"

run:
  tests: true

linters:
  default: none
  enable: [errcheck, gosec, govet, nolintlint, revive, staticcheck]
  settings:
    gosec:
      excludes:
        - G104 # errcheck's job, with the exceptions below
        - G204 # box starts the programs that its user names,
        - G702 # as the same user,
        - G304 # and opens the files that they name,
        - G703 # so no path or command is a constant
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A failed Close of a connection, or of a file that was only read, leaves nothing to do.
      - linters: [errcheck]
        text: 'Error return value of `.*\.Close` is not checked'

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
