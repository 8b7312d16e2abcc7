package devcontainer

import (
	"testing"

	"box/devcontainer/jsonc"
)

func TestParseFeatures(t *testing.T) {
	const official = "ghcr.io/devcontainers/features/"
	for _, tt := range []struct {
		text string
		want []Feature
	}{
		{``, nil},
		{`{"r/Z": {}, "./a": true, "r/off": false, "r/n": null}`, []Feature{{Ref: "r/Z"}, {Ref: "./a"}, {Ref: "r/n"}}},
		{`{"r/a": "1", "r/b": {}, "r/a": 3.10}`, []Feature{{"r/a", []Option{{"version", "3.10"}}}, {Ref: "r/b"}}},
		{`{"r/a": {"z": false, "list": ["x", 1], "none": null, "v": "${env:V}"}}`,
			[]Feature{{"r/a", []Option{{"z", "false"}, {"list", "x,1"}, {"v", "${env:V}"}}}}},
		{`{"git": {}, "golang": {}, "./git": {}}`, []Feature{{Ref: official + "git:1"}, {Ref: official + "go:1"}, {Ref: "./git"}}},
		{`{"maven": {}}`, []Feature{{official + "java:1", []Option{{"installMaven", "true"}}}}},
	} {
		v, err := jsonc.Parse("f", []byte(tt.text))
		if err != nil {
			t.Fatal(err)
		}
		got, err := ParseFeatures(v)
		equal(t, tt.text, err, nil)
		equal(t, tt.text, got, tt.want)
	}
}

func TestReadFeatures(t *testing.T) {
	const text = `{"features": {"r/a": {"dir": "${containerWorkspaceFolder}"}}, "overrideFeatureInstallOrder": ["r/a"]}`
	const lock = `{"features": {"r/a": {"version": "1.0.0", "resolved": "r/a@sha256:0", "integrity": "sha256:0"}}}`
	const lockFile = ".devcontainer/devcontainer-lock.json"
	locked := []Locked{{"r/a", "1.0.0", "r/a@sha256:0", "sha256:0"}}

	c := mustRead(t, text, lockFile, lock)
	equal(t, "Features", c.Features, []Feature{{"r/a", []Option{{"dir", "/workspaces/shop"}}}})
	equal(t, "InstallOrder", c.InstallOrder, []string{"r/a"})
	equal(t, "Lock", c.Lock, locked)
	equal(t, "an empty lockfile", mustRead(t, text, lockFile, "").Lock, nil)

	c, err := Read(project(".devcontainer.json", text, ".devcontainer-lock.json", lock, "devcontainer-lock.json", "{"), ".devcontainer.json")
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "the lockfile of a dot file", c.Lock, locked)

	for _, tt := range []struct{ lock, want string }{
		{`{"features": {"r/a": "1"}}`, lockFile + `:1:22: the value of "r/a" must be an object`},
		{"<<<<<<< HEAD", lockFile + ":1:1: "},
		{"-> ../../lock.json", testFile + ":1:14: the lockfile " + lockFile + ", through the symlink"},
	} {
		_, err := read(text, lockFile, tt.lock)
		fails(t, tt.lock, err, tt.want)
	}
}
