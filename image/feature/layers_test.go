package feature

import (
	"bytes"
	"io"
	"strings"
	"testing"

	"box/devcontainer"
)

func sample(t *testing.T, option string) Layers {
	t.Helper()
	return Layers{
		Base: "sha256:0123456789ab", BaseUser: "node", Packages: []string{"jq", "g++"},
		UID: 1000, GID: 1000, Adopt: true, Label: `owner=$a "b"`,
		Features: resolve(t, Store{}, Request{
			Project: project(localFeature{`"tool"`, `{
				"containerEnv": {"PATH": "/tool:${PATH}", "ODD": "\"\\"}, "customizations": {"box": {}},
				"privileged": true, "postCreateCommand": ["a", /* why */ "b",]}`}),
			Features: []devcontainer.Feature{{Ref: `./"tool"`, Options: []devcontainer.Option{{Name: "v", Value: option}}}},
		}),
	}
}

func contextOf(t *testing.T, l Layers) tree {
	t.Helper()
	var out bytes.Buffer
	must(t, l.Archive(&out))
	files, err := readArchive(out.Bytes())
	must(t, err)
	return files
}

func TestDockerfile(t *testing.T) {
	const want = `FROM sha256:0123456789ab
LABEL "owner"="\$a \"b\""
USER 0
COPY step-1/ /.box-build/
RUN ["/bin/sh", "/.box-build/step.sh", "installing packages g++ jq"]
ENV PATH="/tool:${PATH}"
ENV ODD="\"\\"
COPY step-2/ /.box-build/
RUN ["/bin/sh", "/.box-build/step.sh", "installing feature ./?tool?"]
COPY step-3/ /.box-build/
RUN ["/bin/sh", "/.box-build/step.sh", "handing over the home of node"]
USER node
`
	if got := string(contextOf(t, sample(t, ""))["Dockerfile"].data); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestKey(t *testing.T) {
	for _, tt := range []struct {
		name    string
		change  func(*Layers)
		differs bool
	}{
		{"certificates", func(l *Layers) { l.CA = []byte("x") }, false},
		{"mirrors", func(l *Layers) { l.Env = []string{"A=b"} }, false},
		{"the packages' order", func(l *Layers) { l.Packages = []string{"g++", "jq", "jq"} }, false},
		{"a package", func(l *Layers) { l.Packages = []string{"jq"} }, true},
		{"the base", func(l *Layers) { l.Base += "0" }, true},
		{"its label", func(l *Layers) { l.BaseMetadata = "{}" }, true},
		{"an option", func(l *Layers) { *l = sample(t, "2") }, true},
		{"a Feature's files", func(l *Layers) { l.Features[0].Digest = digestOf(nil) }, true},
		{"the remote user", func(l *Layers) { l.RemoteUser = "dev" }, true},
		{"the group", func(l *Layers) { l.GID++ }, true},
		{"adoption", func(l *Layers) { l.Adopt = false }, true},
	} {
		l := sample(t, "1")
		before := l.Key()
		if tt.change(&l); (l.Key() != before) != tt.differs {
			t.Errorf("%s: the key differs = %v, want %v", tt.name, !tt.differs, tt.differs)
		}
	}
}

func TestArchiveRefusesInjection(t *testing.T) {
	for _, tt := range []struct {
		change func(*Layers)
		want   string
	}{
		{func(l *Layers) { l.BaseUser = "1000:1000" }, ""},
		{func(l *Layers) { l.BaseUser = "node\nRUN id" }, "not a name or a number"},
		{func(l *Layers) { l.Base = "oci-archive:image.tar" }, "not the ID"},
		{func(l *Layers) { l.Label = "a=\nRUN id" }, "not KEY=VALUE"},
		{func(l *Layers) { l.Packages = []string{"--force"} }, "not the name of a package"},
		{func(l *Layers) { l.Env = []string{"a;id=b"} }, "not NAME=VALUE"},
		{func(l *Layers) { l.Features = []Feature{{Ref: "./a"}} }, "not resolved"},
	} {
		l := sample(t, "")
		tt.change(&l)
		wantError(t, l.Archive(io.Discard), tt.want)
	}
}

func TestMetadata(t *testing.T) {
	const own = `{"id":"./\"tool\"","postCreateCommand":["a","b"],"privileged":true}`
	for _, tt := range []struct{ base, want string }{
		{"", "[OWN]"},
		{"[{", "[OWN]"},
		{`{"remoteUser": "node"}`, `[{"remoteUser":"node"},OWN]`},
		{`[{"id": "a"}, 7, {"id": "b"}]`, `[{"id":"a"},{"id":"b"},OWN]`},
	} {
		l := sample(t, "")
		l.BaseMetadata = tt.base
		if got, want := l.Metadata(), strings.Replace(tt.want, "OWN", own, 1); got != want {
			t.Errorf("on %q:\ngot  %s\nwant %s", tt.base, got, want)
		}
	}
}
