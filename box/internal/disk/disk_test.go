//go:build linux

package disk

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestReplace(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	if Version(path) != "" {
		t.Error("a missing file has a version")
	}
	must(t, Replace(path, []byte("one")))
	first := Version(path)
	must(t, Replace(path, []byte("one")))
	if Version(path) != first {
		t.Error("the same content was written again")
	}
	must(t, ReplaceDurably(path, []byte("two")))
	if text, _ := os.ReadFile(path); string(text) != "two" || Version(path) == first {
		t.Errorf("the file holds %q at version %s", text, Version(path))
	}
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is not private: %v", err)
	}

	must(t, os.Mkdir(filepath.Join(dir, "folder"), 0o700))
	if Replace(filepath.Join(dir, "folder"), []byte("x")) == nil {
		t.Error("a folder was replaced")
	}
	if entries, _ := os.ReadDir(dir); len(entries) != 2 {
		t.Errorf("something was left behind: %v", entries)
	}
}

func TestRemoveAll(t *testing.T) {
	outside, tree := t.TempDir(), filepath.Join(t.TempDir(), "tree")
	must(t, Replace(filepath.Join(outside, "kept"), []byte("x")))
	before, err := os.Stat(outside)
	must(t, err)
	must(t, os.MkdirAll(filepath.Join(tree, "a/b/c"), 0o700))
	must(t, os.Symlink(outside, filepath.Join(tree, "a/link")))
	must(t, os.Chmod(filepath.Join(tree, "a/b"), 0))
	must(t, os.Chmod(filepath.Join(tree, "a"), 0o400))

	must(t, RemoveAll(tree))
	must(t, RemoveAll(tree))
	if Identity(tree) != "" {
		t.Error("the tree is still there")
	}
	if after, err := os.Stat(outside); err != nil || after.Mode() != before.Mode() || Identity(filepath.Join(outside, "kept")) == "" {
		t.Error("a link was followed")
	}
}

func TestWithin(t *testing.T) {
	for _, tt := range []struct {
		path, dir string
		want      bool
	}{
		{"/a", "/a", true}, {"/a/b", "/a", true}, {"/a", "/", true}, {"/", "/", true},
		{"/ab", "/a", false}, {"/a", "/a/b", false}, {"/", "/a", false},
	} {
		if got := Within(tt.path, tt.dir); got != tt.want {
			t.Errorf("Within(%q, %q) = %v", tt.path, tt.dir, got)
		}
	}
}

func TestResolve(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	must(t, os.Mkdir(dir+"/real", 0o700))
	must(t, os.Symlink("real", dir+"/link"))
	for path, want := range map[string]string{"/link": "/real", "/link/new/file": "/real/new/file", "/new": "/new"} {
		if got := Resolve(dir + path); got != dir+want {
			t.Errorf("Resolve(%q) = %q, want %q", dir+path, got, dir+want)
		}
	}
}

func TestIdentity(t *testing.T) {
	a, b := filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")
	must(t, os.Mkdir(a, 0o700))
	id := Identity(a)
	must(t, os.Rename(a, b))
	must(t, os.Mkdir(a, 0o700))
	if id == "" || Identity(b) != id || Identity(a) == id {
		t.Errorf("identity %q became %q, and a new folder has %q", id, Identity(b), Identity(a))
	}
}

func TestSocketAtLongPath(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("x", 200))
	must(t, os.Mkdir(dir, 0o700))
	path := filepath.Join(dir, "socket")
	for range 2 { // the second finds the first one's file
		l, err := Listen(path)
		must(t, err)
		conn, err := Dial(path)
		must(t, err)
		must(t, conn.Close())
		must(t, l.Close())
		if _, err := Dial(path); err == nil || Identity(path) == "" {
			t.Errorf("want a dead socket's file, got %v", err)
		}
	}
}
