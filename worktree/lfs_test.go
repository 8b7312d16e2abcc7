//go:build linux

package worktree

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"box/worktree/filter"
	"box/worktree/internal/filtering"
)

// withLFS sets up a project whose file "big" is in LFS. The branch "other" has another
// version of it.
const withLFS = `repo; git lfs install --skip-repo >/dev/null; echo 'big* filter=lfs -text' >.gitattributes; git add .; commit big
git switch -qc other; echo other >big; git commit -qam other; git switch -q main
`

func needLFS(t *testing.T) {
	t.Helper()
	if _, err := exec.LookPath("git-lfs"); err != nil {
		t.Skip("needs git-lfs")
	}
}

// payload returns the path at which a git directory stores the LFS payload for a line of text.
func payload(line string) string {
	return "lfs/" + filter.PayloadPath(fmt.Sprintf("%x", sha256.Sum256([]byte(line+"\n"))))
}

func TestLFS(t *testing.T) {
	needLFS(t)
	eachKind(t, withLFS, func(t *testing.T, f *fixture) {
		equal(t, f.mounted("touch big; cat big; git status -s"), "big")
		equal(t, f.mounted(`git switch -q --detach other; cat big; git switch -q -
			echo edit >big; git stash -q; cat big; git stash pop -q; cat big; git restore big; cat big`), "other\nbig\nedit\nbig")
		equal(t, f.run("echo more >>one; git commit -qam one; seq 40000 >big2; : >big3; echo new >big; git add .; git commit -qm big"), "")
		f.wantCommits(0)
		if f.Worktree {
			f.mounted("touch big*")
			f.wantUncommitted(0)
			f.mounted("echo left >big4")
			must(t, f.CommitAll(t.Context(), "left"))
			f.merge(3)
			equal(t, f.host("cat big4; git show HEAD:big4 | grep -c ^oid; git reset -q --hard HEAD~"), "left\n1")
		}
		equal(t, f.host("git show --format= --name-only HEAD~; cat big; tail -1 big2; touch big*; git status -s"), "one\nnew\n40000")
		equal(t, f.host("git show HEAD:big2"), f.host("git lfs pointer --file big2"))
		equal(t, f.host("git lfs fsck; rm big2; git restore big2; tail -1 big2"), "Git LFS fsck OK\n40000")
	})
}

func TestBadPayloadsStayInTheBox(t *testing.T) {
	needLFS(t)
	f := newBox(t, withLFS)
	f.mounted("echo new >big; git commit -qam new")
	f.host("echo new >../outside")
	inBox := f.dir().GitDir() + "/" + payload("new")
	for spoil, want := range map[string]string{
		"echo bad >$p":               "does not match its SHA-256",
		"ln -s $HOME/outside $p":     "not a regular file",
		"mkfifo $p":                  "not a regular file",
		"truncate -s 20000000000 $p": "past the 4 GiB",
	} {
		f.host("p=" + inBox + "; rm $p; " + spoil)
		contains(t, f.wantHeld().Reason, want)
		equal(t, f.host("subjects; test -e .git/"+payload("new")+" || echo absent"), "big two one\nabsent")
		_, err := f.Commits(t.Context())
		equal(t, errors.Is(err, filtering.ErrPayloads), true)
	}
	f.host("rm " + inBox + "; echo new >" + inBox)
	equal(t, f.collect(), "")
	equal(t, f.host("subjects; cat .git/"+payload("new")), "new big two one\nnew")

	f.mounted("echo raw >big; git update-index --cacheinfo 100644,$(git hash-object -w --no-filters big),big; git commit -qm raw")
	contains(t, f.wantHeld().Reason, "not a pointer")
}

func TestMissingPayloads(t *testing.T) {
	needLFS(t)
	f := newWorktree(t, withLFS+"rm .git/"+payload("big")+" .git/"+payload("other"))
	f.sync()
	notices, err := f.PrepareFilters(t.Context(), nil)
	must(t, err)
	contains(t, fmt.Sprint(notices), `lacks the LFS content of "big"`)
	equal(t, f.mounted("touch big; git status -s; grep -c ^oid big"), "1")
	f.wantUncommitted(0)

	contains(t, f.run("git checkout -q other -- big; git commit -qm pointer"), "neither it nor the project has")
	_, err = f.Merge(t.Context())
	contains(t, filterError(t, err).Reason, "LFS content the project lacks")
	equal(t, f.host("cat big; subjects"), "big\nbig two one")

	f.host("git show HEAD:big >big; git add big") // as if it had never been smudged
	f.merge(1)
	equal(t, f.host("cat big"), f.host("git show other:big"))
}

func TestLFSStores(t *testing.T) {
	needLFS(t)
	for name, tt := range map[string]struct {
		script, store string
		outside       bool
	}{
		"relative":        {"git init -q; git config lfs.storage large; " + withLFS, "project/.git/large", false},
		"shared":          {"git config --global lfs.storage $HOME/shared; " + withLFS, "shared", true},
		"linked worktree": {"mkdir ../main; cd ../main; " + withLFS + "git worktree add -q ../project", "main/.git/lfs", false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newWorktree(t, tt.script)
			if tt.outside {
				f.sync()
				f.wantNotice("--mount " + f.home + "/shared")
				f.Readable = []string{f.home + "/shared"}
			}
			equal(t, f.mounted("cat big; git restore -s other big; cat big"), "big\nother")
			equal(t, f.run("echo new >big; git commit -qam new"), "")
			_, err := os.Stat(f.home + "/" + tt.store + payload("new")[len("lfs"):])
			must(t, err)
			f.wantCommits(0)
		})
	}
}

func TestAddingAFileAgainRepairsItsPayload(t *testing.T) {
	needLFS(t)
	f := newBox(t, withLFS)
	f.mounted("echo new >big; git commit -qam new; echo bad >.git/" + payload("new"))
	_, hint, _ := strings.Cut(f.wantHeld().Next, " -- ")
	equal(t, f.run(hint+"; git commit -qam new"), "")
	equal(t, f.host("subjects -1; cat .git/"+payload("new")), "new\nnew")
}

func TestTouchedFilesAreNoWork(t *testing.T) {
	needLFS(t)
	const install, rule = "git lfs install --skip-repo >/dev/null; ", "echo 'big filter=lfs' >"
	for name, script := range map[string]string{
		"info/attributes":   install + rule + ".git/info/attributes",
		"global attributes": install + "mkdir -p ~/.config/git; " + rule + "~/.config/git/attributes",
		"another program":   "git config filter.lfs.clean " + rot + "; " + rule + ".gitattributes; git add .",
	} {
		t.Run(name, func(t *testing.T) {
			f := newWorktree(t, "repo; "+script+"; commit big")
			f.mounted("touch -d yesterday big")
			f.wantUncommitted(0)
		})
	}
}
