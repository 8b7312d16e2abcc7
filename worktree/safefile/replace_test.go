package safefile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"
)

func TestReplaceInNeverWritesThroughALink(t *testing.T) {
	dir := t.TempDir()
	root, err := os.OpenRoot(dir)
	if err := errors.Join(err, root.WriteFile("victim", []byte("mine"), 0o600), root.Symlink("victim", "name")); err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	then := time.Unix(1e9, 0)
	if err := ReplaceIn(root, "name", strings.NewReader("new"), Options{Perm: 0o400, Modified: then}); err != nil {
		t.Fatal(err)
	}
	failing := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrClosedPipe))
	if err := ReplaceIn(root, "name", failing, Options{}); !errors.Is(err, io.ErrClosedPipe) {
		t.Errorf("a failed read gave %v", err)
	}
	victim, _ := root.ReadFile("victim")
	text, info, err := Read(root.OpenFile, "name", 10)
	left, _ := os.ReadDir(dir)
	if err != nil || string(victim) != "mine" || string(text) != "new" || len(left) != 2 {
		t.Fatalf("victim has %q, name has %q (%v), and the folder %v", victim, text, err, left)
	}
	if info.Mode() != 0o400 || !info.ModTime().Equal(then) {
		t.Errorf("got mode %v and time %v", info.Mode(), info.ModTime())
	}
}

func TestReplaceKeepsAnEqualFileAndNamesAFolder(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "file")
	write := func(text string) os.FileInfo {
		err := ReplaceDurably(path, []byte(text))
		info, missing := os.Stat(path)
		if err := errors.Join(err, missing); err != nil {
			t.Fatal(err)
		}
		return info
	}
	if first := write("a"); !os.SameFile(first, write("a")) || os.SameFile(first, write("b")) {
		t.Error("want a new file exactly when the content changes")
	}
	if odd, ok := errors.AsType[*Error](Replace(dir, nil)); !ok || odd.Path != dir {
		t.Errorf("replacing a folder gave %v", odd)
	}
}
