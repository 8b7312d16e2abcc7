//go:build linux

package worktree

import (
	"cmp"
	"errors"
	"testing"
)

func TestCheckFinished(t *testing.T) {
	f := newBox(t, "repo; git switch -qc side; echo side >one; git commit -qam side; commit more; git switch -q main; echo main >one; git commit -qam main")
	for _, tt := range []struct{ script, want string }{
		{"! git merge side", "a merge"},
		{"! git rebase side", "a rebase"},
		{"! git rebase --apply side", "a rebase"},
		{"! git format-patch -1 --stdout side~ | git am", "git am"},
		{"! git cherry-pick side~", "a cherry-pick"},
		{"! git revert side~", "a revert"},
		{"! git cherry-pick side~ side; git commit -qam solved", "a series"},
		{"git bisect start", "a bisect"},
		{"! git merge --squash side", "unresolved conflicts"},
	} {
		f.box(tt.script)
		unfinished, ok := errors.AsType[*UnfinishedError](f.CheckFinished())
		if !ok {
			t.Fatalf("%s left nothing unfinished", tt.script)
		}
		contains(t, unfinished.Error(), tt.want)
		f.box(cmp.Or(unfinished.Abort, "git reset --hard"))
		must(t, f.CheckFinished())
		f.box("git reset -q --hard " + f.host("git rev-parse main"))
	}
}
