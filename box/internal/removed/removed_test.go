//go:build linux

package removed

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func add(t *testing.T, stateDir, name string) Box {
	t.Helper()
	dir := filepath.Join(stateDir, name)
	if err := os.MkdirAll(filepath.Join(dir, "repo"), 0o700); err != nil {
		t.Fatal(err)
	}
	b, err := Add(dir)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func wantFolders(t *testing.T, stateDir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(stateDir)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the state folder has %q (%v), want %q", got, err, want)
	}
}

func TestBoxesOfOneName(t *testing.T) {
	stateDir := t.TempDir()
	for _, name := range []string{"a", "ab", "a"} {
		add(t, stateDir, name)
	}
	wantFolders(t, stateDir, ".kept-a@1", ".kept-a@2", ".kept-ab@1")
	for asked, want := range map[string]string{"a": "a@2", "a@1": "a@1", "ab": "ab@1", "a@3": "", "b": "", "": ""} {
		if b, ok := Find(stateDir, asked); ok != (want != "") || ok && b.ID() != want {
			t.Errorf("Find(%q) = %s, %v; want %q", asked, b.ID(), ok, want)
		}
	}
}

func TestPurge(t *testing.T) {
	stateDir := t.TempDir()
	for name, age := range map[string]time.Duration{"old": Lifetime + time.Hour, "young": Lifetime - time.Hour} {
		when := time.Now().Add(-age)
		if err := os.Chtimes(add(t, stateDir, name).Dir, when, when); err != nil {
			t.Fatal(err)
		}
	}
	// A box that exists, and what a killed purge left of this one.
	for _, name := range []string{"live", ".removed-.kept-old@1/repo"} {
		if err := os.MkdirAll(filepath.Join(stateDir, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if n, err := Purge(stateDir, time.Now().Add(-Lifetime)); n != 1 || err != nil {
		t.Errorf("Purge = %d, %v; want 1", n, err)
	}
	wantFolders(t, stateDir, ".kept-young@1", "live")
}
