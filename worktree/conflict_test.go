//go:build linux

package worktree

import (
	"errors"
	"testing"
)

func TestBoxRunsDuringAConflict(t *testing.T) {
	for _, operation := range []string{"merge", "rebase", "cherry-pick"} {
		for name, resolve := range map[string]string{"edit": "echo both >one", "ours": "git checkout -q --ours one"} {
			t.Run(operation+" "+name, func(t *testing.T) {
				f := newBox(t, diverged)
				f.sync()
				f.host("! git " + operation + " other")
				equal(t, f.mounted("git status --porcelain"), "UU one")
				f.wantNotice("finish the merge")
				equal(t, f.collect(), "")
				must(t, f.CheckFinished())
				f.wantCommits(0)

				// Other staging leaves the conflict as it is, and git add resolves it.
				equal(t, f.run("touch x; git add x"), "")
				equal(t, f.host("git status --porcelain"), "UU one\nA  x")
				equal(t, f.run(resolve+"; git add one"), "")
				want := f.host("GIT_EDITOR=true git " + operation + " --continue >&2; git status --porcelain -b; subjects")
				equal(t, f.mounted("git status --porcelain -b; subjects"), want)
				f.wantNotice("")
				equal(t, f.run("commit after"), "")
				equal(t, f.host("git status --porcelain -b; subjects -1"), "## main\nafter")
			})
		}
	}
}

func TestCommitDuringAConflictWaits(t *testing.T) {
	f := newBox(t, diverged+"; ! git merge other")
	contains(t, f.run("echo both >one; git commit -qam inside"), "only git on the host can finish")
	equal(t, f.host("git status --porcelain; git merge --abort"), "UU one")
	f.collect()
	equal(t, f.mounted("git status --porcelain; subjects -1"), "m")
	equal(t, f.host("subjects -1; subjects -1 box/b"), "m\ninside")
}

func TestMergeAndWorktreeRefuseDuringAConflict(t *testing.T) {
	f := newBox(t, diverged+"; git branch box/b other; ! git merge other")
	f.sync()
	_, err := f.Merge(t.Context())
	equal(t, errors.Is(err, ErrMidOperation), true)
	f.Name = "c"
	equal(t, f.CheckWorktree(t.Context(), ""), ErrMidOperation)
}

func TestBoxResolvesAStashConflict(t *testing.T) {
	f := newBox(t, "repo; echo stashed >one; git stash -q; echo m >one; git commit -qam m; ! git stash pop")
	equal(t, f.run("echo both >one; git commit -qam resolved"), "")
	equal(t, f.host("git status --porcelain; subjects -1"), "resolved")
}
