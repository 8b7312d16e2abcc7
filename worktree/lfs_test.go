//go:build linux

package worktree

import (
	"os/exec"
	"testing"
)

func TestLFS(t *testing.T) {
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("needs git-lfs")
	}
	f := newWorktree(t, "repo; git lfs install; git lfs track big; git add .gitattributes; commit big")
	equal(t, f.mounted("cat big; git status -s"), "big")
	f.wantUncommitted(0)
	f.run("echo bigger >big")
	must(t, f.CommitAll(t.Context(), "bigger"))
	f.merge(1)
	equal(t, f.host("cat big; git status -s; git show HEAD:big | grep -c ^oid"), "bigger\n1")
	contains(t, f.run("echo biggest >big; git commit -qam biggest"), "LFS")
}
