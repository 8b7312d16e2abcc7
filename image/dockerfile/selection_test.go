package dockerfile

import (
	"io/fs"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func nested(body, ignore string) Source {
	return Source{Dockerfile: "Dockerfile", Context: "app", Files: fstest.MapFS{
		"Dockerfile":          file("FROM x\n" + body),
		"secret":              file("S"),
		"app/.dockerignore":   file(ignore),
		"app/.git/config":     file("G"),
		"app/a.txt":           file("A"),
		"app/src/b.txt":       file("B"),
		"app/src/c.go":        file("C"),
		"app/src/.git":        file("G"),
		"app/src/pipe":        {Mode: fs.ModeNamedPipe},
		"app/src/device":      {Mode: fs.ModeDevice},
		"app/links/in":        link("../src"),
		"app/links/out":       link("../../secret"),
		"app/links/up":        link("in/../.."),
		"app/links/absolute":  link("/secret"),
		"app/links/loop":      link("loop"),
		"app/links/repo":      link("../.git/config"),
		"app/links/elsewhere": link("nowhere"),
	}}
}

func TestSelection(t *testing.T) {
	const a, b, c = "context/a.txt 644 A", "context/src/b.txt 644 B", "context/src/c.go 644 C"
	for _, tt := range []struct {
		body, ignore string
		want         []string
	}{
		{"RUN true", "", nil},
		{"COPY *.txt /", "", []string{a}},
		{"ENV D=src\nCOPY $D /", "", []string{b, c}},
		{"COPY . /", "links\n.*", []string{a, b, c}},
		{"COPY . /", "*\n!src/*.go", []string{c}},
		{"COPY . /", "*\n!**/*.txt", []string{a, b}},
		{"COPY s*/*.txt /", "*.txt", []string{b}},
		{"RUN --mount=source=src/c.go,target=/c true", "", []string{c}},
		{"COPY links/in/c.go /", "", []string{"context/links/in -> ../src", c}},
		{"COPY links/*/c.go /", "", []string{"context/links/in -> ../src", c}},
		{"COPY links /", "links/*\n!links/out", []string{"context/links/out -> ../../secret"}},
		{"COPY a.txt links/o* /", "links/out", []string{a}},
		{"COPY a.txt /\nCOPY --chmod=4755 a.txt /", "", []string{"context-4755/a.txt 4755 A", a}},
		{"ENV V=1\nCOPY <<A <<'B' /\n'$V'\nA\n$V\nB", "", []string{"extra/0/A 644 '1'\n", "extra/1/B 644 $V\n"}},
	} {
		_, got := unpack(t, mustBind(t, nested(tt.body, tt.ignore), Base{}), Packing{Builder: Podman5})
		if !slices.Equal(got, tt.want) {
			t.Errorf("%q, ignoring %q: packed %q, want %q", tt.body, tt.ignore, got, tt.want)
		}
	}
}

func TestSelectionRefuses(t *testing.T) {
	for name, want := range map[string]string{
		"links/out":       "leaves the build's context",
		"links/o*":        "leaves the build's context",
		"links/up/secret": "leaves the build's context",
		"links/absolute":  "leaves the build's context",
		"links/loop":      "too many links",
		"links/repo":      "not in the context",
		"links/elsewhere": "not in the context",
		".git":            "not in the context",
		"src/pipe":        "not in the context",
		"secret":          "not in the context",
		"a.txt":           "Dockerfile:2: \"a.txt\" is not in the context",
	} {
		build := mustBind(t, nested("COPY "+name+" /x", "a.txt"), Base{})
		var archive strings.Builder
		wantError(t, name, build.Archive(t.Context(), &archive, Packing{}), want)
		if archive.Len() > 0 {
			t.Errorf("%s: wrote part of an archive", name)
		}
	}
}

func TestOwnIgnoreFileWins(t *testing.T) {
	source := nested("COPY *.txt src /", "a.txt")
	source.Files.(fstest.MapFS)["Dockerfile.dockerignore"] = file("src/*")
	if _, got := unpack(t, mustBind(t, source, Base{}), Packing{}); !slices.Equal(got, []string{"context/a.txt 644 A"}) {
		t.Errorf("packed %q, want only a.txt", got)
	}
}

func TestSourceStaysInProject(t *testing.T) {
	files := fstest.MapFS{"Dockerfile": file("FROM x"), "in": link("Dockerfile"), "here": link("."), "out": link("../x")}
	if _, err := Load(Source{Files: files, Dockerfile: "in", Context: "here"}); err != nil {
		t.Errorf("links within the project: %v", err)
	}
	for _, tt := range []struct{ dockerfile, context, want string }{
		{"out", ".", "outside the project"},
		{"../Dockerfile", ".", "outside the project"},
		{"Dockerfile", "out", "outside the project"},
		{"Dockerfile", "..", "outside the project"},
		{"Dockerfile", "in", "not a folder"},
		{"here", ".", "not a regular file"},
		{"none", ".", "none: file does not exist"},
	} {
		_, err := Load(Source{Files: files, Dockerfile: tt.dockerfile, Context: tt.context})
		wantError(t, tt.dockerfile+" in "+tt.context, err, tt.want)
	}
}

func TestChmod(t *testing.T) {
	for _, tt := range []struct {
		spec     chmod
		in, want fs.FileMode
	}{
		{"", 0o640, 0o640},
		{"0755", 0o600, 0o755},
		{"+x", 0o644, 0o755},
		{"u=rx,go-r", 0o644, 0o500},
		{"a+X", 0o644, 0o644},
		{"a+X", fs.ModeDir | 0o600, fs.ModeDir | 0o711},
	} {
		if got := tt.spec.apply(tt.in); got != tt.want {
			t.Errorf("%q on %v = %v, want %v", tt.spec, tt.in, got, tt.want)
		}
	}
}
