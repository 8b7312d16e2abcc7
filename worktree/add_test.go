//go:build linux

package worktree

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"sync"
	"testing"
)

func (f *fixture) wantUncommitted(want int) {
	f.t.Helper()
	got, err := f.Uncommitted(f.t.Context())
	must(f.t, err)
	equal(f.t, got, want)
}

func TestWorktree(t *testing.T) {
	f := newWorktree(t, "repo; echo .env >.git/info/exclude; touch .env; echo mine >one")
	equal(t, f.Taken(), true)
	f.wantUncommitted(0)
	equal(t, f.mounted("ls -A | xargs; cat one; git status -sb"), ".git one two\none\n## box/b")
	equal(t, f.run("commit a; git commit -q --amend -m b; commit c"), "")
	equal(t, f.host("git status -s; git -C ../state/files status -s; git worktree prune; git worktree list | wc -l"), "M one\n2")
	f.wantHistory("c b", true)
	history, _ := f.History(t.Context())
	equal(t, history.Base, f.host("git rev-parse HEAD"))
	f.run("git checkout -qb feature; commit d")
	f.run("git commit -q --amend -m e")
	equal(t, f.host("git merge -q box/b; subjects"), "e c b two one")
	f.wantHistory("", false)
	equal(t, f.discard(), "")
	equal(t, f.discard(), "")
	equal(t, f.host("git worktree list | wc -l; git for-each-ref --format='%(refname)'"), "1\nrefs/heads/main")
	equal(t, f.Taken(), false)
}

func TestWorktreeOfEachLayout(t *testing.T) {
	eachLayout(t, func(t *testing.T, script string) {
		f := newWorktree(t, script)
		equal(t, f.mounted("git status -s"), "")
		f.wantNotice("")
		f.run("commit new; echo x >>one")
		f.wantUncommitted(1)
		must(t, f.CommitAll(t.Context(), "rest"))
		f.merge(2)
		equal(t, f.host("git status -s; git fsck --no-dangling; cat new | tr -d '\r'; git -C ../state/files status -s"), "new")
		// A detached HEAD may move on and leave the commits behind, so then the branch stays.
		equal(t, f.discard(), f.host("git symbolic-ref -q HEAD >/dev/null || echo box/b"))
	})
}

func TestCheckWorktree(t *testing.T) {
	for _, tt := range []struct {
		script, from string
		want         error
	}{
		{"", "", ErrNoRepository},
		{"git init -q", "", ErrUnborn},
		{"repo", "nope", ErrUnknownRef},
		{"repo", "--all", ErrUnknownRef},
		{"repo; git branch box", "", ErrBranchNamedBox},
		{"repo; git branch box/b; git gc -q", "", ErrBranchTaken},
		{"repo", "HEAD~", nil},
		{"repo; git tag -am v v1", "v1", nil},
		{"repo; git update-ref refs/remotes/origin/mate HEAD", "mate", nil},
	} {
		f := newBox(t, tt.script)
		f.Worktree = true
		checked := f.CheckWorktree(t.Context(), tt.from)
		equal(t, f.host("test -e ../state || echo none"), "none")
		if added := f.AddWorktree(t.Context(), tt.from); !errors.Is(checked, tt.want) || !errors.Is(added, tt.want) {
			t.Errorf("%s, from %q: got %v and %v, want %v", tt.script, tt.from, checked, added, tt.want)
		}
	}
}

func TestFailedWorktreeLeavesNothing(t *testing.T) {
	f := newBox(t, `repo; rm -f .git/objects/$(git rev-parse :one | sed 's|..|&/|')`)
	f.Worktree = true
	before := f.host("find .git | sort")
	equal(t, f.AddWorktree(t.Context(), "") != nil, true)
	equal(t, f.host("find .git | sort; test ! -e ../state/files"), before)
}

func TestManyWorktreesAtOnce(t *testing.T) {
	f := newFixture(t, "repo")
	var all sync.WaitGroup
	for i := range 12 {
		name := fmt.Sprint("b", i)
		p := Private{Project: f.Project, Dir: f.Dir + name, Name: name, Worktree: true, Git: func() (string, error) { return exec.LookPath("git") }}
		all.Go(func() {
			err := p.AddWorktree(t.Context(), "")
			layout, syncErr := p.Sync(t.Context())
			if i%2 == 0 && err == nil {
				_, err = p.Discard(t.Context())
			}
			if err != nil || syncErr != nil || layout.Notices != nil {
				t.Error(err, syncErr, layout.Notices)
			}
		})
	}
	all.Wait()
	equal(t, f.host("git worktree list | wc -l; git fsck --no-dangling"), "7")
}

func TestUncommitted(t *testing.T) {
	for script, want := range map[string]int{
		"echo x >one; rm two; mkdir d; touch d/a d/b": 4,
		"touch ignored": 0,
		"touch x; git add x; echo x >>/.box/git/info/exclude":         1,
		"touch x; echo x >>/.box/git/info/exclude":                    1,
		"git update-index --assume-unchanged one; echo x >one":        1,
		"git update-index --skip-worktree one; echo x >one":           1,
		"git init -q nested":                                          1,
		"mkdir n; (cd n; repo); git add n; git commit -qm n":          1,
		"git checkout -q --detach HEAD~":                              0,
		"touch x; find /.box/git -mindepth 1 -delete":                 1,
		"git config feature.manyFiles true; commit a; echo again >>a": 1,
	} {
		t.Run(script, func(t *testing.T) {
			f := newWorktree(t, "repo; echo ignored >.git/info/exclude")
			f.run(script)
			f.wantUncommitted(want)
		})
	}
	for _, script := range []string{"echo junk >../state/git/index", "rm ../state/git/HEAD; mkfifo ../state/git/HEAD", "rm -rf .git"} {
		f := newWorktree(t, "repo")
		f.sync()
		f.host(script)
		if n, err := f.Uncommitted(t.Context()); err == nil {
			t.Errorf("%s: got %d and no error", script, n)
		}
	}
}

func TestCommitAll(t *testing.T) {
	f := newWorktree(t, "repo")
	f.run("commit a; touch staged; git add staged; rm one two; mkdir one; touch one/x; git init -q nested")
	must(t, f.CommitAll(t.Context(), "rest"))
	equal(t, f.host("git ls-tree -r --name-only box/b | xargs; git log -1 --format=%an box/b"), "a one/x staged\nAda")
	equal(t, f.mounted("subjects; git status -s"), "rest a two one\n?? nested/")
	f.wantUncommitted(1)

	f.run("git checkout -q --detach HEAD~2; touch x")
	equal(t, f.CommitAll(t.Context(), "rest") != nil, true)
}

func TestDiscard(t *testing.T) {
	f := newWorktree(t, "repo")
	f.run("commit a")
	f.run("")
	f.host("git gc -q")
	equal(t, f.discard(), "box/b")
	equal(t, f.host("git for-each-ref --format='%(refname)' | xargs; git switch -q box/b; subjects"), "refs/heads/box/b refs/heads/main\na two one")

	f = newWorktree(t, "repo")
	f.run("commit a")
	must(t, os.Rename(f.Project, f.Project+"2"))
	_, err := f.Work(t.Context())
	equal(t, err != nil, true)
	equal(t, f.collect(), "")
	equal(t, f.discard(), "")
}

func TestTrackedAndBlobs(t *testing.T) {
	f := newBox(t, "repo; echo .env >.git/info/exclude; mkdir -p ../.config/git; echo '*.o' >../.config/git/ignore")
	f.run("echo hidden >>.git/info/exclude")
	equal(t, string(f.Excludes()), "*.o\n\n.env\n")
	var entries []Entry
	for range 2 {
		f.gitRuns = 0
		key, load, err := f.Tracked(t.Context(), "")
		must(t, err)
		equal(t, key, f.host("git rev-parse HEAD"))
		entries, err = load()
		must(t, err)
	}
	equal(t, f.gitRuns, 0)
	equal(t, entries[0], Entry{"one", 0o100644, f.host("git rev-parse :one")})
	var got []byte
	err := f.Blobs(t.Context(), []string{entries[0].ID, fmt.Sprintf("%040d", 1), entries[1].ID}, func(_ string, size int64, r io.Reader) error {
		data, err := io.ReadAll(io.LimitReader(r, size-1))
		got = append(got, data...)
		return err
	})
	equal(t, string(got), "onetwo")
	equal(t, errors.Is(err, fs.ErrNotExist), true)
}
