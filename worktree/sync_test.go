//go:build linux

package worktree

import (
	"testing"
	"time"

	"box/worktree/internal/record"
)

func TestFollow(t *testing.T) {
	const view = "git status -sb; git log -1 --format=%s; git branch --format='%(refname:short)'"
	for _, tt := range []struct{ name, box, host, want string }{
		{"commit", "", "commit three", "## main\nthree\nmain\nold"},
		{"amend", "", "git commit -q --amend -m other", "## main\nother\nmain\nold"},
		{"switch", "", "git checkout -q old", "## old\none\nmain\nold"},
		{"deleted branch", "", "git branch -qD old", "## main\ntwo\nmain"},
		{"staging", "", "touch x; git add x", "## main\nA  x\ntwo\nmain\nold"},
		{"box's branch stays", "git branch mine HEAD~", "commit three", "## main\nthree\nmain\nmine\nold"},
		{"box's HEAD stays", "git checkout -qb mine", "git branch new", "## mine\ntwo\nmain\nmine\nnew\nold"},
		{"box's branch moves", "git checkout -q old", "git branch -f old main; git checkout -q two", "## main\ntwo\nmain\nold"},
		{"box's loose ref", "git reset -q HEAD~; git reset -q HEAD@{1}", "commit three", "## main\nthree\nmain\nold"},
		{"box deletes .git", `rm -r "$GIT_DIR"/*`, "", "## main\ntwo\nmain\nold"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture(t, "repo; git branch old HEAD~")
			f.box(tt.box)
			identity := f.layout.Identity
			f.host(tt.host)
			equal(t, f.box(view), tt.want)
			equal(t, f.layout.Identity, identity)
			f.wantNotice("")
			f.wantCommits(0)
		})
	}
}

func TestRefreshKeepsStaging(t *testing.T) {
	for _, setup := range []string{"", "git update-index --index-version 4", "git update-index --split-index"} {
		f := newFixture(t, "repo; git config splitIndex.maxPercentChange 100; "+setup)
		f.box("touch x; git add x")
		f.host("touch -d 2001-01-01 two; git update-index --refresh; git branch other")
		equal(t, f.box("git status -s"), "A  x")
		f.host("git rm -q --cached one")
		equal(t, f.box("git diff --cached --name-status"), "D\tone")
	}
}

func TestFollowConfig(t *testing.T) {
	f := newFixture(t, "repo; git remote add old /old")
	f.box("git config alias.mine status; git config user.name Box")
	f.host("git remote rm old; git remote add new /new")
	equal(t, f.box("git remote; git config alias.mine; git config user.name"), "new\nstatus\nBox")
}

func TestCommitsHoldTheBoxBack(t *testing.T) {
	f := newFixture(t, "repo")
	f.box("commit mine")
	f.host("git status")
	f.sync()
	f.wantNotice("")
	f.host("commit theirs")
	equal(t, f.box("git log -1 --format=%s"), "mine")
	f.wantNotice("commits of its own")
	f.wantCommits(1)

	f.box("git reset -q HEAD~")
	equal(t, f.box("git log -1 --format=%s"), "theirs")
	f.wantNotice("")
}

func TestUnchangedNeedsNoGit(t *testing.T) {
	f := newFixture(t, "repo")
	f.box("git checkout -qb mine")
	time.Sleep(2 * record.ClockTick)
	f.sync()
	f.gitRuns = 0
	before, start := record.IdentityOf(f.dir().LayoutFile()), time.Now()
	f.sync()
	t.Log("Sync took", time.Since(start))
	f.UserConfig(t.Context(), nil)
	f.wantCommits(0)
	equal(t, f.gitRuns, 0)
	equal(t, record.IdentityOf(f.dir().LayoutFile()), before)

	f.host("git branch new")
	equal(t, f.box("git branch --list new"), "new")
}

func TestWithoutGit(t *testing.T) {
	f := newFixture(t, "repo")
	f.Git = noGit
	f.sync()
	f.host("commit three")
	equal(t, f.box("git log -1 --format=%s"), "three")
	f.wantStatus(Status{"main", 0})
	f.box("commit mine")
	if _, err := f.Commits(t.Context()); err == nil {
		t.Error("counted commits without git")
	}
}

func TestFollowWritesNothingOutside(t *testing.T) {
	for _, name := range []string{"index", "packed-refs", "info", "config", "refs/heads"} {
		f := newFixture(t, "repo; mkdir ../outside; echo kept >../outside/file")
		f.sync()
		target := "~/outside/file"
		if name == "info" || name == "refs/heads" {
			target = "~/outside"
		}
		f.host("cd ../state/git; rm -rf " + name + "; ln -s " + target + " " + name)
		f.host("commit three; echo x >>.git/info/exclude; git remote add new /new")
		f.sync()
		equal(t, f.host("cat ../outside/*"), "kept")
	}
}

func TestNonRepository(t *testing.T) {
	f := newFixture(t, "")
	f.sync()
	identity := f.layout.Identity
	f.wantStatus(Status{"", 0})
	must(t, f.Release())
	equal(t, f.host("ls -A"), "")
	f.sync()
	equal(t, f.layout.Identity, identity)

	f.host("repo")
	must(t, f.Release())
	equal(t, f.box("git log -1 --format=%s"), "two")

	f.host("rm -rf .git")
	equal(t, f.box(`ls -A "$GIT_DIR"`), "")
	if f.layout.Identity == identity {
		t.Error("the identity survived a new mount point")
	}
}

func TestInitInTheBox(t *testing.T) {
	f := newFixture(t, "")
	f.mounted("repo")
	must(t, f.Release())
	equal(t, f.host("ls -A"), "one\ntwo")
	f.wantStatus(Status{"main", 2})
	f.host("git init -q")
	equal(t, f.mounted("git log -1 --format=%s"), "two")
	f.wantNotice("commits of its own")
}
