//go:build linux

package worktree

import (
	"os"
	"testing"
)

func TestCommits(t *testing.T) {
	for _, tt := range []struct {
		name, script string
		want         int
	}{
		{"two", "commit a; commit b", 2},
		{"amended", "commit a; git commit -q --amend -m b", 1},
		{"reset away", "commit a; git reset -q --hard HEAD~", 0},
		{"side branch", "git checkout -qb side; commit a; git checkout -q main", 1},
		{"branch in the past", "git branch past HEAD~", 0},
		{"tag on a host commit", "git tag light", 0},
		{"annotated tag on a host commit", "git tag -am v1 v1", 1},
		{"tag alone", "commit a; git tag -am v1 v1; git reset -q --hard HEAD~", 1},
		{"stashes", "echo x >one; git stash -q; touch y; git stash -qu", 2},
		{"detached", "git checkout -q --detach; commit a", 1},
		{"left behind", "git checkout -q --detach; commit a; git checkout -q main", 1},
		{"only visited", "git checkout -q HEAD~; git checkout -q main", 0},
		{"packed", "commit a; git gc -q", 1},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture(t, "repo")
			f.wantCommits(0)
			f.box(tt.script)
			f.wantCommits(tt.want)
		})
	}
}

func TestCommitsThatTheHostHasToo(t *testing.T) {
	f := newFixture(t, "repo")
	f.box("commit a; commit b")
	pack := f.home + "/pack"
	f.box("echo 'HEAD\n^HEAD~2' | git pack-objects -q --revs --stdout >" + pack)
	f.host("git unpack-objects -q <" + pack + "; git branch taken " + f.box("git rev-parse HEAD~"))
	f.wantCommits(1)
}

func TestCommitsInSubmodules(t *testing.T) {
	f := newFixture(t, upstream+"repo; git submodule -q add ../up lib/up; git commit -qm sub")
	f.mounted("cd lib/up; commit a; touch b")
	f.wantStatus(Status{"main", 1})
}

func TestCommitsAfterTheProjectIsDeleted(t *testing.T) {
	for script, fails := range map[string]bool{"": false, "git branch past HEAD~": false, "commit a": true} {
		f := newFixture(t, "repo")
		f.box(script)
		must(t, os.RemoveAll(f.Project))
		if n, err := f.Commits(t.Context()); n != 0 || (err != nil) != fails {
			t.Errorf("%q: got %d, %v", script, n, err)
		}
	}
}

func TestCommitsFailsWhenItCannotTell(t *testing.T) {
	for _, script := range []string{
		"rm HEAD", "rm HEAD; mkfifo HEAD", "echo junk >refs/heads/main", "mkfifo refs/heads/x", "mkfifo modules",
		"mkfifo objects/pack/x.idx", "rm -r objects/??", "mv objects ~/moved; ln -s ~/moved objects", "echo junk >logs/HEAD",
	} {
		f := newFixture(t, "repo")
		f.box(`commit a; cd "$GIT_DIR"; ` + script)
		if n, err := f.Commits(t.Context()); err == nil {
			t.Errorf("%s: got %d and no error", script, n)
		}
	}
}

func TestStatusRunsNothing(t *testing.T) {
	const trap = `git config core.fsmonitor "touch $HOME/ran"; git config filter.x.clean "touch $HOME/ran"`
	f := newFixture(t, "repo; mkdir nested; (cd nested; repo); git add nested; git commit -qm nested")
	f.box(trap)
	f.host(trap + "; echo '* filter=x' >.gitattributes; echo eno >one; cd nested; cp ../.gitattributes ../one .; " + trap)
	f.wantStatus(Status{"main", 0})
	equal(t, f.host("test -e ~/ran || echo clean"), "clean")
}
