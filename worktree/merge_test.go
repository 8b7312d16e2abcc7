//go:build linux

package worktree

import (
	"errors"
	"fmt"
	"testing"
)

func TestMergeWhenBothCommitted(t *testing.T) {
	eachKind(t, "repo", func(t *testing.T, f *fixture) {
		f.mounted("commit a; git rm -q two; echo box >one; git commit -qam b")
		f.host("commit theirs; touch staged untracked; git add staged")
		f.collect()
		f.merge(2)
		equal(t, f.host("git status -s; git log -1 --format='%an %s'; cat one; ls | xargs; git fsck --no-dangling"),
			"A  staged\n?? untracked\nAda Merge branch 'box/b'\nbox\na one staged theirs untracked")
		f.merge(0)
		f.wantHistory("", false)
		equal(t, f.discard(), "")
	})
}

func TestMergeInPlace(t *testing.T) {
	f := newBox(t, "repo")
	f.run("git checkout -qb box/unfollowed; commit a; commit b; echo more >>a; rm b")
	f.merge(2)
	equal(t, f.host("subjects; git status -s; cat a"), "b a two one\n M a\na\nmore")
	equal(t, f.mounted("git status -sb"), "## main\n M a")
}

func TestMergeRefuses(t *testing.T) {
	for _, tt := range []struct{ name, box, host, want string }{
		{"conflict", "echo box >one", "echo host >one; git commit -qam host", "conflict [one]"},
		{"edited", "echo box >one", "echo host >one", "dirty [one]"},
		{"staged", "echo box >one", "echo host >one; git add one", "dirty [one]"},
		{"ignored", "echo box >.env", "echo .env >.git/info/exclude; echo host >.env", "dirty [.env]"},
		{"ignored folder", "echo box >data", "echo data >.git/info/exclude; mkdir data; touch data/x", "dirty [data]"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			const view = "git status -s; git rev-parse HEAD box/b; grep -r --exclude-dir=.git '' . | sort"
			f := newWorktree(t, "repo")
			f.run(tt.box + "; commit a; git add -A; git commit -qm box")
			before := f.host(tt.host + "; " + view)
			_, err := f.Merge(t.Context())
			got := fmt.Sprint(err)
			if conflict, ok := errors.AsType[*ConflictError](err); ok {
				got = fmt.Sprint("conflict ", conflict.Paths)
			} else if dirty, ok := errors.AsType[*DirtyError](err); ok {
				got = fmt.Sprint("dirty ", dirty.Paths)
			}
			equal(t, got, tt.want)
			equal(t, f.host(view), before)
		})
	}
}
