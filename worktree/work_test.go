//go:build linux

package worktree

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// cloneAgain replaces the project with a clone of what was pushed before the box began.
const (
	pushed     = "repo; git clone -q --bare . ../origin"
	cloneAgain = "cd ..; rm -rf project; git clone -q --no-local origin project"
	diverged   = "repo; git checkout -qb other; echo o >one; git commit -qam o; git checkout -q main; echo m >one; git commit -qam m"
)

func (f *fixture) work() Work {
	f.t.Helper()
	w, err := f.Work(f.t.Context())
	must(f.t, err)
	if w.Unknown != "" {
		w.Unknown = filepath.Base(w.Unknown)
	}
	return w
}

func (f *fixture) reattach() string {
	f.t.Helper()
	must(f.t, f.Reattach(f.t.Context()))
	return f.collect()
}

func TestWork(t *testing.T) {
	for _, tt := range []struct {
		name, box, host string
		want            Work
	}{
		{"ordinary git", "commit a; git commit -q --amend -m b; git tag -am v v; git fetch -q . other; git merge -qs ours other -m x; git gc -q", "", Work{}},
		{"finished rebase", "git rebase -q other || :; echo x >one; git add one; GIT_EDITOR=true git rebase --continue", "", Work{}},
		{"rebase", "git rebase -q other || :", "", Work{Operation: "rebase"}},
		{"merge", "git merge -q other || :", "", Work{Operation: "merge"}},
		{"cherry-pick", "git cherry-pick other || :", "", Work{Operation: "cherry-pick"}},
		{"a tool's patch", "touch .git/lint-staged_unstaged.patch", "", Work{Unknown: "lint-staged_unstaged.patch"}},
		{"a file in a known folder", "touch .git/info/notes", "", Work{Unknown: "notes"}},
		{"a worktree of its own", "git worktree add -q /tmp/extra other", "", Work{Worktree: "/tmp/extra", Unknown: "extra"}},
		{"staged, and on disk", "git checkout -qb box/unfollowed other; echo x >two; git add two", "", Work{}},
		{"staged only", "git checkout -qb box/unfollowed other; echo x >two; git add two; echo y >two", "", Work{Files: 1}},
		{"staged on the host too", "echo x >two; git add two; echo y >two", "", Work{}},
		{"rewritten by the user", "commit a", "git commit -q --amend -m b; git reflog expire --expire=now --all; git gc -q --prune=now", Work{}},
		{"waiting, and deleted by the user", "git checkout -q --detach; commit a", "git branch -qD box/b", Work{}},
		{"borrowed, and deleted by the user", "commit a", "git branch -qD other; git update-ref -d refs/box/b/pin; git gc -q --prune=now", Work{}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newBox(t, diverged)
			f.run(tt.box)
			f.host(tt.host)
			equal(t, f.work(), tt.want)
		})
	}
}

func TestAutostashIsKept(t *testing.T) {
	for _, command := range []string{"rebase", "rebase --apply", "merge"} {
		f := newBox(t, diverged+"; echo precious >two")
		contains(t, f.run("git "+command+" --autostash other || :"), "refs/box/b/stash/")
		equal(t, f.host("cat two; git show $(git for-each-ref --format='%(refname)' refs/box/b/stash):two"), "two\nprecious")
		equal(t, f.work().Operation != "", true)
	}
}

func TestStagedWorkOutlastsTheHostsCommits(t *testing.T) {
	f := newBox(t, diverged)
	f.run("git checkout -qb box/unfollowed; commit a; echo x >two; git add two; echo y >two")
	f.host("commit theirs")
	equal(t, f.mounted("git show :two"), "x")
	f.wantNotice("staged changes")
}

func TestProjectClonedAgain(t *testing.T) {
	for name, replace := range map[string]string{
		"clone":             cloneAgain,
		"objects, no ref":   "mv .git/objects ../objects; " + cloneAgain + "; cp -rn objects project/.git",
		"restored from old": "cd ..; rm -rf project; mv backup project",
	} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, pushed+"; git checkout -qb unpushed; commit u; git checkout -q main", func(t *testing.T, f *fixture) {
				f.run("")
				f.host("cp -a . ../backup")
				f.run("commit a; echo x >one; git stash -q")
				equal(t, f.work(), Work{})
				f.host(replace)
				equal(t, f.work().Commits, 2)
				f.sync()
				equal(t, f.work().Commits, 2)

				f.reattach()
				equal(t, f.host("subjects box/b --glob=refs/box/b/commits; git for-each-ref refs/box/b/stash | wc -l; git status -s; git fsck --no-dangling"), "a two one\n1")
				equal(t, f.work().Commits, 0)
			})
		})
	}
}

func TestNextCommandAfterACloneKeepsCommits(t *testing.T) {
	f := newBox(t, pushed)
	f.run("commit a")
	f.host(cloneAgain)
	contains(t, f.run(""), "wait on box/b")
	equal(t, f.host("subjects; subjects box/b"), "two one\na two one")
}

func TestListingACommitAfterACloneKeepsStagedWork(t *testing.T) {
	f := newBox(t, pushed)
	f.run("echo x >>one; git add one")
	f.host(cloneAgain + "; cd project; commit a")
	_, load, err := f.Tracked(t.Context(), "") // as box diff and box undo do
	must(t, err)
	_, err = load()
	must(t, err)
	equal(t, f.work(), Work{Files: 1})
}

func TestAnnotatedTagIsWorkAfterAClone(t *testing.T) {
	f := newBox(t, pushed)
	f.run("git tag -m notes v1")
	equal(t, f.work(), Work{})
	f.host(cloneAgain)
	equal(t, f.work(), Work{Commits: 1})
	f.reattach()
	equal(t, f.work(), Work{})
	equal(t, f.host("git for-each-ref --format='%(subject)' refs/box/b/tags"), "notes")
}

func TestOverruledStagingIsKept(t *testing.T) {
	f := newBox(t, "repo")
	f.mounted("echo box >one; echo box >new; git add .")
	f.host("echo host >one; git add one")
	contains(t, f.collect(), "kept as refs/box/b/staged/")
	equal(t, f.run(""), "")
	equal(t, f.host("git show :one :new "+f.discard()+":one"), "host\nbox\nbox")
}

func TestWorktreeThatLostItsBranch(t *testing.T) {
	f := newWorktree(t, "repo")
	f.run("commit a")
	f.host("git update-ref -d refs/heads/box/b")
	equal(t, f.work(), Work{Commits: 1})
	f.reattach()
	equal(t, f.host("subjects box/b"), "a two one")
}

func TestTheUsersOwnGitInAWorktree(t *testing.T) {
	f := newWorktree(t, diverged)
	f.run("")
	f.host("cd ../state/files; git checkout -q --detach; commit a")
	f.run("")
	f.host("git worktree lock ../state/files")
	equal(t, f.work(), Work{Unknown: "locked"})
	f.host("git worktree unlock ../state/files")
	equal(t, f.work(), Work{})
	equal(t, f.host("git log -1 --format=%s "+f.discard()), "a")
}

func TestBoxesThatShareACommit(t *testing.T) {
	for _, order := range []string{"maker first", "borrower first", "at once"} {
		maker := newWorktree(t, "repo")
		maker.run("commit a")
		borrower := *maker
		borrower.Name, borrower.Dir, borrower.Git = "c", maker.home+"/other", func() (string, error) { return "git", nil }
		must(t, borrower.AddWorktree(t.Context(), "box/b"))
		borrower.run("")
		maker.host("git checkout -q --detach box/b")
		switch order {
		case "maker first":
			maker.discard()
			borrower.discard()
		case "borrower first":
			borrower.discard()
			maker.discard()
		default:
			var both sync.WaitGroup
			for _, f := range []*fixture{maker, &borrower} {
				both.Go(func() { _, _ = f.Discard(t.Context()) })
			}
			both.Wait()
		}
		equal(t, maker.host("git for-each-ref --format='%(refname:short)' --contains HEAD"), "box/b")
	}
}

func TestReattachAfterDiscard(t *testing.T) {
	for name, tt := range map[string]struct{ host, name string }{
		"branch kept":    {"", "b"},
		"branch deleted": {"git branch -qD box/b; git reflog expire --expire=now --all; git gc -q --prune=now", "b"},
		"branch moved":   {"git branch -f box/b main", "c"},
	} {
		t.Run(name, func(t *testing.T) {
			f := newWorktree(t, "repo")
			f.run("commit a; echo x >one; git add one; echo y >one; echo z >new")
			f.discard()
			f.host(tt.host)
			equal(t, f.CanReattach(t.Context(), "b"), tt.name == "b")
			f.Name = tt.name
			f.reattach()
			equal(t, f.mounted("git status -sb; git show :one"), "## box/"+tt.name+"\nMM one\n?? new\nx")
			equal(t, f.run("commit b"), "")
			equal(t, f.host("subjects box/"+tt.name+"; git fsck --no-dangling"), "b a two one")
		})
	}
}

func TestDropIgnored(t *testing.T) {
	f := newWorktree(t, "repo; echo '*.o' >.gitignore; git add .; git commit -qm ignore")
	f.run("touch junk.o kept.o; git add -f kept.o; git commit -qm kept; ln -s " + f.Project + " link.o; touch new")
	must(t, f.DropIgnored(t.Context()))
	equal(t, f.host("ls ../state/files | xargs; ls | xargs"), "kept.o new one two\none two")
	must(t, os.RemoveAll(f.dir().GitDir()))
	equal(t, f.HasStored(), false)
}
