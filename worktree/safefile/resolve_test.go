package safefile

import (
	"errors"
	"io/fs"
	"syscall"
	"testing"
	"testing/fstest"
)

func TestResolve(t *testing.T) {
	link := func(target string) *fstest.MapFile {
		return &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
	}
	files := fstest.MapFS{
		"a/b/file": {}, "a/sibling": {}, "deep": link("a/b"), "a/up": link("../deep/file"),
		"out": link("../x"), "absolute": link("/a"), "loop": link("loop"), "dangling": link("nothing"),
	}
	for _, tt := range []struct {
		name, want string
		err        error
	}{
		{".", ".", nil},
		{"a/b/file", "a/b/file", nil},
		{"a/up", "a/b/file", nil},
		{"deep/../sibling", "a/sibling", nil}, // ".." applies to the link's target
		{"out", "", ErrEscapes},
		{"a/../../a", "", ErrEscapes},
		{"absolute/b", "", ErrEscapes},
		{"loop", "", syscall.ELOOP},
		{"dangling", "", fs.ErrNotExist},
	} {
		if got, err := Resolve(tt.name, LinksIn(files)); got != tt.want || !errors.Is(err, tt.err) {
			t.Errorf("Resolve(%q) = %q, %v; want %q, %v", tt.name, got, err, tt.want, tt.err)
		}
	}
}

func TestResolveStartsAgainAtTheTop(t *testing.T) {
	links := map[string]string{"/a/link": "/b", "/a/up": "../../../b", "a/link": "/b"}
	for name, want := range map[string]string{"/a/link/c": "/b/c", "/a/up/c": "/b/c", "a/link/c": "b/c"} {
		got, err := Resolve(name, func(name string) (string, error) { return links[name], nil })
		if got != want || err != nil {
			t.Errorf("Resolve(%q) = %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestWithin(t *testing.T) {
	for _, tt := range []struct {
		name, dir string
		want      bool
	}{{"/a", "/a", true}, {"/a/b", "/a", true}, {"/a", "/", true}, {"a/b", "a", true}, {"/ab", "/a", false}, {"/", "/a", false}} {
		if got := Within(tt.name, tt.dir); got != tt.want {
			t.Errorf("Within(%q, %q) = %v", tt.name, tt.dir, got)
		}
	}
}
