package devcontainer

import (
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

const composeConfig = `{"dockerComposeFile": ["../compose.yml", "more.yml"], "service": "app", "containerEnv": {"OWN": "file"}}`

func composeFiles(first, second string) []string {
	return []string{"compose.yml", first, ".devcontainer/more.yml", second, "docker/base.yml", "services: {base: {build: .}}"}
}

func TestCompose(t *testing.T) {
	t.Setenv("TAG", "from-the-host")
	c := mustRead(t, composeConfig, composeFiles(`
x-common: &common
  user: root
  privileged: true
services:
  db: {image: postgres, cap_add: [ALL]}
  app:
    <<: *common
    user: node
    image: named
    build: {context: ., dockerfile: docker/Dockerfile, args: [A=1, B=1, TOKEN]}
    environment: {OWN: service, TAG: "${TAG:-1}", ON: true}
    volumes: [".:/app:cached", "data:/data"]
    ports: []
`, `
services:
  cache: {image: redis}
  app:
    build: {target: dev, args: {B: 2}}
    environment: [ON=a=b]
`)...)
	rt, _ := c.Apply("")
	equal(t, "Image", c.Image, "")
	equal(t, "Build", c.Build, &Build{"docker/Dockerfile", ".", []string{"A=1", "B=2"}, "dev"})
	equal(t, "Workspace", c.Workspace, Workspace{"/app", "/app"})
	equal(t, "user", rt.RemoteUser, "node")
	equal(t, "environment", rt.Container(nil), []string{"OWN=file", "TAG=1", "ON=a=b"})
	equal(t, "Ignored", fields(c.Ignored), "${TOKEN} ${TAG} services.app.privileged")
	equal(t, "Unsupported", c.Unsupported, []Omitted{{"dockerComposeFile", "app does not depend on these services, so they start only if runServices names them: cache, db"}})
}

func TestComposeImage(t *testing.T) {
	for _, tt := range []struct{ first, second, want string }{
		{"services: {app: {image: a}}", "", "a"},
		{"services: {app: {image: a}}", "services: {app: {image: b}}", "b"},
		{"services: {app: {image: a}}", "services: {app: {build: docker}}", "docker/Dockerfile"},
		{"services: {app: {image: a, build: docker}}", "services: {app: {build: !reset null}}", "a"},
		{"services: {app: {extends: base}, base: {image: a}}", "", "a"},
		{"services: {app: {extends: {file: docker/base.yml, service: base}}}", "", "docker/Dockerfile"},
		{"services: {app: &app {<<: *app, image: a}}", "", "a"},
	} {
		c := mustRead(t, composeConfig, composeFiles(tt.first, tt.second)...)
		if c.Build != nil {
			c.Image += c.Build.Dockerfile
		}
		equal(t, tt.first+" + "+tt.second, c.Image, tt.want)
	}
}

func TestComposeErrors(t *testing.T) {
	repeated := "x: &x A=" + strings.Repeat("a", 1<<19) + "\nservices: {app: {image: a, environment: [" + strings.Repeat("*x,", 99) + "]}}"
	for _, tt := range []struct{ yaml, want string }{
		{"-> ../compose.yml", testFile + ":1:24: the Compose file compose.yml, through the symlink"},
		{"services:\n\tapp:", "compose.yml:2: "},
		{"app: {image: a}", `nothing under "services"`},
		{"services: {App: {image: a}}", testFile + `:1:66: the Compose files have no service "app"`},
		{"services:\n  app:\n    image: ${IMAGE}", `compose.yml:3:5: service "app" has no build, and no image`},
		{"services: {app: {image: [a]}}", "compose.yml:1:25: image must be a string"},
		{"services: {app: {build: {context: .., dockerfile: shop/docker/Dockerfile}}}", "compose.yml:1:35: the build context /src is outside"},
		{"services: {app: {build: 'https://example.com/a.git'}}", "is outside the project"},
		{"services: {app: {build: {dockerfile_inline: FROM a}}}", "can't build from dockerfile_inline"},
		{"services: {app: {extends: app}}", "in a loop"},
		{"services: {app: {extends: {file: ../x.yml, service: a}}}", "/src/x.yml is outside the project"},
		{"services: {app: {image: a, environment: [=b]}}", `"" is not a variable name`},
		{repeated, "larger than 4 MiB"},
		{"services: {app: {image: '${A:-a'}}", "compose.yml:1:25: a ${ has no closing }"},
		{"services: {app: {image: '" + strings.Repeat("${A:-a}", 1000) + "'}}", "compose.yml:1:25: the service has too many ${...}"},
		{"services: {app: {image: a, volumes: ['" + strings.Repeat("${A:-a}", 1000) + "']}}", "too many ${...}"},
	} {
		_, err := read(composeConfig, composeFiles(tt.yaml, "")...)
		fails(t, oneLine(tt.yaml), err, tt.want)
	}
}

func TestInterpolate(t *testing.T) {
	t.Setenv("A", "from-the-host")
	for _, tt := range []struct{ in, want, unset string }{
		{"a${A}b$B.c", "ab.c", "AB"},
		{"${A:-x:y}${B-z}", "x:yz", "AB"},
		{"${A:-${B:-x}y}}", "xy}", "AB"},
		{"${A:+${B}x}${C:?say why}z", "z", "AC"},
		{"${A+x}${B?why}${C:0:3}${D:-a?b+c}${E:?a-b}", "a?b+c", "ABCDE"},
		{`${A:-{"a": 1}} $B ${1} ${}`, `{"a": 1}  ${1} ${}`, "AB"},
		{"${A:-$$}$$$B\n${C-$${D}}", "$$\n${D}", "ABC"},
		{"${A:-{}", "{", "A"},
		{"${A:-{}} ${B:-b}", "{} b", "AB"},
		{"$$A $${B} $1 {} $", "$A ${B} $1 {} $", ""},
	} {
		var unset string
		c, value := compose{decode: new(decoder)}, node{yaml: &yaml.Node{Kind: yaml.ScalarNode, Value: tt.in}}
		equal(t, tt.in, c.interpolate(value, func(name string) { unset += name }), tt.want)
		equal(t, tt.in, c.decode.err, nil)
		equal(t, tt.in, unset, tt.unset)
	}
}
