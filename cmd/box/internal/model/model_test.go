//go:build linux

package model

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// fakeWorld has a shell script in the place of box.
func fakeWorld(t *testing.T, script string) *world {
	t.Helper()
	dir := t.TempDir()
	m := &Model{Box: filepath.Join(dir, "box"), Env: []string{"PATH=" + os.Getenv("PATH")}, Patience: time.Minute}
	if err := os.WriteFile(m.Box, []byte("#!/bin/sh\n"+script), 0o700); err != nil { //nolint:gosec // a program
		t.Fatal(err)
	}
	w, err := m.newWorld(dir, 1)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func TestWhatCountsAsLost(t *testing.T) {
	const (
		edit   = "echo work1 >>b"
		commit = edit + " && git commit -qam edit"
		drop   = "git reset --hard HEAD~"
	)
	for _, tt := range []struct {
		user, box string
		lost      bool
	}{
		{edit, "git restore b", true},
		{edit, "git add b && rm b", false},
		{edit, "git add b && git reset --hard", true},
		{edit, "git stash && echo more >>c && git stash", false},
		{edit, "git stash && git stash drop", true},
		{edit, "! git rebase --autostash other", false},
		{edit, "! git rebase --autostash other && rm -r .git/rebase-merge", true},
		{commit, drop, true},
		{commit, "git tag -m tag kept && " + drop + " && git gc", false},
		{commit, "git update-ref refs/box/a/heads/kept HEAD && " + drop, false},
		{commit, "git update-ref refs/box/a/pin HEAD && " + drop, true},
		{commit, "git branch kept && git pack-refs --all && " + drop + " && git branch -f kept", true},
		{commit, "git branch kept && " + drop + " && rm -rf .git/objects/??", true},
		{"git commit --allow-empty -m work1", drop, true},
	} {
		w := fakeWorld(t, tt.box)
		user, box := &action{kind: onHost, script: tt.user}, &action{kind: prune, args: []string{"prune"}}
		if err := w.take(step{user}); err != nil {
			t.Fatal(err)
		}
		err := w.take(step{box})
		if lost := err != nil && strings.HasPrefix(err.Error(), "work1 is lost"); lost != tt.lost || box.status != 0 {
			t.Errorf("after %s, with a box that does %s (exit %d): %v", tt.user, tt.box, box.status, err)
		}
	}
}

// The same deletion is the user's inside the command, and box's before or after it.
func TestOnlyTheUserIsExcused(t *testing.T) {
	const run = `shift 2; "$@"` + "\n"
	for _, tt := range []struct {
		user, box string
		lost      bool
	}{
		{"rm b", run, false},
		{"rm b", "rm b; " + run, true},
		{"true", run + "rm b", true},
		{"echo work2 >new", run + "rm new", true},
	} {
		w := fakeWorld(t, tt.box)
		if err := w.take(step{{kind: onHost, script: "echo work1 >b"}}); err != nil {
			t.Fatal(err)
		}
		err := w.take(step{{kind: runAgain, box: "p1", args: []string{"run"}, script: tt.user}})
		if (err != nil) != tt.lost {
			t.Errorf("%s, in a box that does %q: %v", tt.user, tt.box, err)
		}
	}
}

func TestKillsAndHangs(t *testing.T) {
	w := fakeWorld(t, "read _")
	a := &action{kind: prune, args: []string{"prune"}, kill: &kill{part: 0.5}}
	if err := w.take(step{a}); err != nil || !a.killed {
		t.Errorf("killed = %v, with the error %v", a.killed, err)
	}
	w.Patience, a.kill = time.Millisecond, nil
	if err := w.take(step{a}); err == nil || !strings.Contains(err.Error(), "hangs") || a.killed {
		t.Errorf("with no kill, killed = %v, and the error is %v", a.killed, err)
	}
}
