//go:build linux

package worktree

import (
	"errors"
	"strings"
	"testing"

	"box/worktree/safefile"
)

const upstream = "mkdir ../up; (cd ../up; repo); "

func TestSeed(t *testing.T) {
	for _, tt := range []struct{ name, script, branch string }{
		{"plain", "repo; git tag -am v1 v1", "main"},
		{"packed", "repo; git gc -q", "main"},
		{"unborn", "git init -q", "main"},
		{"detached", "repo; git checkout -q HEAD~", ""},
		{"staged", "repo; echo x >>one; git add one", "main"},
		{"shallow", upstream + "git clone -q --depth 1 file://$HOME/up .", "main"},
		{"split index", "repo; git update-index --split-index; commit three", "main"},
		{"index v4", "repo; git update-index --index-version 4", "main"},
		{"sparse", "repo; mkdir a b; commit a/a; commit b/b; git sparse-checkout set --sparse-index a", "main"},
		{"sha256", "repo --object-format=sha256", "main"},
		{"linked worktree", upstream + "git -C ../up worktree add -q -b side $PWD", "side"},
		{"worktree of a bare repository", upstream + "git clone -q --bare ../up ../bare; git -C ../bare worktree add -q $PWD main", "main"},
		{"project is a submodule", upstream + "cd ..; rmdir project; git init -q; git submodule -q add ./up project", "main"},
		{"pointer into the project", "echo /store >../ignore; git config --global core.excludesFile '~/ignore'; repo --separate-git-dir=store", "main"},
		{"submodule", upstream + "repo; git submodule -q add ../up lib/up; git commit -qm sub", "main"},
		{"reftable", "repo --ref-format=reftable", "main"},
		{"reftable worktree", "mkdir ../up; (cd ../up; repo --ref-format=reftable); git -C ../up worktree add -q --detach $PWD", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture(t, "")
			if strings.Contains(tt.script, "reftable") && f.host("git init -h | grep -c ref-format || true") == "0" {
				t.Skip("needs a git with reftable")
			}
			f.host(tt.script)
			const (
				view     = "git status --porcelain; git log --all --format=%H%d; git tag"
				checksum = `find "$(git rev-parse --git-common-dir)" -type f -exec cksum {} + | sort`
			)
			want, before := f.host(view), f.host(checksum)
			equal(t, f.mounted(view), want)
			f.wantNotice("")
			f.wantCommits(0)
			equal(t, f.mounted("commit new; git status --porcelain; touch untracked"), "")
			f.wantStatus(Status{tt.branch, 1})
			equal(t, f.host(checksum), before)
		})
	}
}

func TestSeedCopiesOnlyHarmlessConfig(t *testing.T) {
	f := newFixture(t, `repo
		git remote add origin https://user:secret@example.com/a.git
		git config http.extraHeader secret; git config core.fsmonitor secret; git config alias.x '!secret'
		echo secret >../key; git config core.excludesFile ~/key; git config include.path ~/missing-secret
		git config user.name 'Local "Name"'; git config branch.main.remote origin
		mkdir -p ../.config/git; echo .env >../.config/git/ignore; touch .env`)
	equal(t, f.box("git config --local user.name; git remote get-url origin; git config branch.main.remote; git status -s"),
		"Local \"Name\"\nhttps://example.com/a.git\norigin")
	equal(t, f.host("grep -rl secret ../state/git || true"), "")
}

func TestConsent(t *testing.T) {
	for _, tt := range []struct{ name, script string }{
		{"pointer", `echo "gitdir: ../up/.git" >.git`},
		{"another's worktree", `git -C ../up worktree add -q ../other; cp ../other/.git .git`},
		{"commondir", `mkdir .git; cp ../up/.git/HEAD .git; echo $HOME/up/.git >.git/commondir; echo $PWD/.git >.git/gitdir`},
		{"pointer through a link", `ln -s ../up/.git link; echo "gitdir: link" >.git`},
		{"alternates", "git clone -q --shared ../up ."},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newFixture(t, upstream+tt.script)
			f.sync()
			f.wantNotice("--mount " + f.home + "/up/.git")
			covered := false
			for _, m := range f.layout.Mounts {
				covered = covered || m.Target == f.project().DotGit()
				if safefile.Within(m.Source, f.home+"/up") {
					t.Errorf("%s is mounted", m.Source)
				}
			}
			equal(t, covered, true)

			f.Readable = []string{f.home + "/up"}
			equal(t, f.mounted("git log --format=%s"), "two\none")
			f.wantNotice("")
		})
	}
}

func TestSymlinksAreRefused(t *testing.T) {
	for _, name := range []string{".git", ".git/objects"} {
		f := newFixture(t, "repo; mv "+name+" ../moved; ln -s ~/moved "+name)
		if _, err := f.Sync(t.Context()); !errors.Is(err, ErrSymlink) {
			t.Errorf("%s: got %v, want ErrSymlink", name, err)
		}
	}
}

func TestUnreadableHostIsANotice(t *testing.T) {
	for _, script := range []string{
		"rm -r .git; mkfifo .git", "rm .git/HEAD; mkfifo .git/HEAD", "rm .git/config; mkfifo .git/config",
		"rm .git/index; mkfifo .git/index", "mkfifo .git/packed-refs", "rm -r .git/objects; mkfifo .git/objects",
		"rm -r .git/refs; mkfifo .git/refs", "truncate -s 1G .git/index", "echo junk >.git/index",
		"ln -s ~/.gitconfig .git/shallow", "rm -r .git; echo 'gitdir: .' >.git; echo x >HEAD",
	} {
		t.Run(script, func(t *testing.T) {
			f := newFixture(t, "repo; "+script)
			f.sync()
			f.wantNotice(".git")
			f.wantCommits(0)
		})
	}
}
