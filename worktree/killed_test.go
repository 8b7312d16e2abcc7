//go:build linux

package worktree

import (
	"errors"
	"os"
	"testing"

	"box/worktree/internal/gitfile"
	"box/worktree/internal/gitsync"
	"box/worktree/internal/untrusted"
)

func TestOnlyLocksOfKilledBoxesAreBroken(t *testing.T) {
	const locks = "find .git -name '*.lock' | sort | xargs"
	f := newBox(t, "repo")
	f.sync()
	git, err := untrusted.Open(f.project().DotGit(), nil)
	must(t, err)
	defer git.Close()
	for _, name := range []string{"index", "packed-refs", f.dir().PinRef()} {
		lock, err := gitfile.TakeLock(git, name)
		must(t, err)
		must(t, lock.File.Close()) // as the kernel does when the process dies
	}
	live, err := gitfile.TakeLock(git, "refs/heads/live")
	must(t, err)
	defer live.Release()
	f.host("touch .git/HEAD.lock")

	// Taking a lock breaks a stale one.
	lock, err := gitfile.TakeLock(git, "packed-refs")
	must(t, err)
	lock.Release()
	equal(t, f.host(locks), ".git/HEAD.lock .git/index.lock .git/refs/box/b/pin.lock .git/refs/heads/live.lock")

	must(t, os.WriteFile(f.dir().HeldFile(), nil, 0o600))
	f.collect()
	equal(t, f.host(locks), ".git/HEAD.lock .git/refs/heads/live.lock")
}

func TestKilledMergeIsFinished(t *testing.T) {
	for name, done := range map[string]string{
		"some files": "echo box >one",
		"all files":  "echo box >one; echo a >a; rm two",
		"the index":  "git read-tree -m -u HEAD box/b",
	} {
		t.Run(name, func(t *testing.T) {
			f := newWorktree(t, "repo")
			f.run("commit a; git rm -q two; echo box >one; git commit -qam b")
			f.host("touch staged; git add staged; " + done)
			f.merge(2)
			equal(t, f.host("git status -s; cat one; ls | xargs"), "A  staged\nbox\na one staged")
		})
	}
}

func TestMergeKeepsAnEditToARemovedFile(t *testing.T) {
	f := newWorktree(t, "repo")
	f.run("git rm -q two; git commit -qm box")
	f.host("echo mine >two")
	_, err := f.Merge(t.Context())
	_, dirty := errors.AsType[*DirtyError](err)
	equal(t, dirty, true)
}

func TestKilledAddWorktreeIsFinished(t *testing.T) {
	f := newFixture(t, "repo; git branch box/b HEAD~; mkdir -p .git/box-b.tmp ../state/files.new; touch ../state/files.new/half")
	f.Name, f.Worktree = "b", true
	equal(t, f.Unmade(), true)
	must(t, f.FinishWorktree(t.Context(), ""))
	equal(t, f.Unmade(), false)
	equal(t, f.host("test ! -e .git/box-b.tmp; cd ../state/files; git status -sb; ls"), "## box/b\none")
}

func TestKilledSeedingIsNoWork(t *testing.T) {
	f := newFixture(t, "repo")
	f.Name, f.Worktree = "b", true
	must(t, f.AddWorktree(t.Context(), ""))
	f.host("mkdir ../state/git")
	box, err := untrusted.Open(f.dir().GitDir(), nil)
	must(t, err)
	defer box.Close()
	_, err = gitsync.Initialize(box)
	must(t, err)
	for want, script := range []string{"true", "touch ../state/files/new"} {
		f.host(script)
		got, err := f.Uncommitted(t.Context())
		must(t, err)
		equal(t, got, want)
	}
}
