//go:build linux

package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"box/worktree/safefile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestRemoveAll(t *testing.T) {
	outside, tree := t.TempDir(), filepath.Join(t.TempDir(), "tree")
	must(t, safefile.Replace(filepath.Join(outside, "kept"), []byte("x")))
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
		if peer, err := Peer(conn); err != nil || int(peer.Pid) != os.Getpid() {
			t.Errorf("the peer is %+v, %v", peer, err)
		}
		must(t, conn.Close())
		must(t, l.Close())
		if _, err := Dial(path); err == nil || Identity(path) == "" {
			t.Errorf("want a dead socket's file, got %v", err)
		}
	}
}

func TestCacheRoundTripAndVersion(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new/entry")
	var got []int
	if err := ReadJSON(path, &got); !errors.Is(err, fs.ErrNotExist) || Version(path) != "" || Exists(path) {
		t.Errorf("a missing entry gives %v, and the version %q", err, Version(path))
	}
	WriteCache(path, []int{1})
	first := Version(path)
	WriteCache(path, []int{2})
	if err := ReadJSON(path, &got); err != nil || got[0] != 2 || Version(path) == first {
		t.Errorf("got %v, %v, and the versions %q and %q", got, err, first, Version(path))
	}
}

func TestQuoteGlobMatchesOnlyItsPath(t *testing.T) {
	for name, other := range map[string]string{"a*": "ab", "a?": "ab", "[ab]": "a", `a\b`: "ab"} {
		self, _ := filepath.Match(QuoteGlob(name), name)
		if also, _ := filepath.Match(QuoteGlob(name), other); !self || also {
			t.Errorf("%s matches itself: %v, and %s: %v", QuoteGlob(name), self, other, also)
		}
	}
}
