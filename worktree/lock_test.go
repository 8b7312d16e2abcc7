//go:build linux

package worktree

import (
	"context"
	"errors"
	"testing"

	"box/worktree/lock"
)

// The lock is held from a linked worktree, by a box that has no state folder.
func TestWhatWaitsForTheProject(t *testing.T) {
	f := newWorktree(t, "repo; git worktree add -q ../linked")
	f.run("commit a")
	f.mounted("git status")
	const view = "find .git | sort; git for-each-ref"
	before := f.host(view)
	_, unlock, err := Private{Project: f.home + "/linked", Dir: f.home + "/gone"}.LockProject(t.Context())
	must(t, err)
	defer unlock()
	equal(t, f.host(view), before)

	// This context ends any wait for a lock, and cancels nothing else.
	waited := errors.New("waited")
	ended, end := context.WithCancelCause(t.Context())
	end(waited)
	ctx := lock.WithInterrupt(t.Context(), ended)
	other := func(name string) Private {
		return Private{Project: f.Project, Dir: f.Dir + name, Name: name, Worktree: true, Git: f.Git}
	}
	start := func(do func() error) chan error {
		result := make(chan error, 1)
		go func() { result <- do() }()
		return result
	}
	collect := func() error { _, err := f.Collect(ctx); return err }
	must(t, <-start(collect)) // Collect has nothing to bring back
	must(t, <-start(func() error { _, err := f.Sync(ctx); return err }))
	f.shell("git update-ref refs/heads/side HEAD~", "env", "GIT_DIR="+f.dir().GitDir(), "GIT_OBJECT_DIRECTORY="+f.Project+"/.git/objects")
	for name, result := range map[string]chan error{
		"Collect":     start(collect),
		"Merge":       start(func() error { _, err := other("m").Merge(ctx); return err }),
		"Discard":     start(func() error { _, err := other("d").Discard(ctx); return err }),
		"CommitAll":   start(func() error { return other("c").CommitAll(ctx, "all") }),
		"AddWorktree": start(func() error { return other("a").AddWorktree(ctx, "") }),
	} {
		if err := <-result; !errors.Is(err, waited) {
			t.Errorf("%s = %v, without waiting for the lock", name, err)
		}
	}
}
