//go:build linux

package worktree

import (
	"strings"
	"testing"
	"time"

	"box/worktree/internal/record"
)

const (
	// With a sparse index, git's own commands make fsck miss a tree.
	hostView = "git status --porcelain -b; subjects; git config index.sparse | grep -q true || git fsck --no-dangling"
	sparse   = "repo; mkdir a b; commit a/a; commit b/b; git sparse-checkout set --sparse-index a"
	partial  = "mkdir ../up; (cd ../up; repo; mkdir a b; commit a/a; commit b/b; git config uploadpack.allowFilter true); " +
		"git clone -q --filter=blob:none --sparse file://$HOME/up .; git sparse-checkout set a"
	submodule = upstream + "repo; git submodule -q add ../up lib/up; git commit -qm sub"
)

var layouts = map[string]string{
	"packed":          "repo; git gc -q",
	"detached":        "repo; git checkout -q --detach",
	"shallow":         upstream + "git clone -q --depth 1 file://$HOME/up .",
	"split index":     "repo; git update-index --split-index; commit three",
	"many files":      "repo; git config feature.manyFiles true; git update-index --index-version 4",
	"sparse":          sparse,
	"partial clone":   partial,
	"sha256":          "repo --object-format=sha256",
	"linked worktree": upstream + "git -C ../up worktree add -q -b side $PWD",
	"is a submodule":  upstream + "cd ..; rmdir project; git init -q; git submodule -q add ./up project",
	"has a submodule": submodule,
	"crlf":            `repo; git config core.autocrlf true; rm one; git checkout -q one`,
	"reftable":        "repo --ref-format=reftable",
}

func eachLayout(t *testing.T, test func(t *testing.T, script string)) {
	for name, script := range layouts {
		t.Run(name, func(t *testing.T) {
			if name == "reftable" && newFixture(t, "").host("git init -h | grep -c ref-format || true") == "0" {
				t.Skip("needs a git with reftable")
			}
			test(t, script)
		})
	}
}

// asOutside checks that commands leave the host as they would without a box.
func asOutside(t *testing.T, setup string, commands ...string) {
	t.Helper()
	want := newFixture(t, setup).host(strings.Join(commands, "\n") + "\n" + hostView)
	f := newBox(t, setup)
	for _, command := range commands {
		equal(t, f.run(command), "")
		f.wantNotice("")
	}
	equal(t, f.host(hostView), want)
	equal(t, f.mounted("git status --porcelain"), f.host("git status --porcelain"))
	f.wantCommits(0)
	equal(t, f.discard(), "")
	equal(t, f.host("git for-each-ref refs/box refs/heads/box"), "")
}

func TestAsIfRunOutside(t *testing.T) {
	for name, commands := range map[string][]string{
		"commit":        {"commit a; commit b"},
		"staging":       {"echo x >>one; git add one; echo y >>one; git rm -q two; touch new", "git reset -q -- two"},
		"intent to add": {"mkdir d; echo x >d/new; git add -N d/new"},
		"mode and move": {"chmod +x one; ln -s one link; git mv two three; git add -A; git commit -qm x"},
		"file to dir":   {"git rm -q one; mkdir one; commit one/a"},
		"amend":         {"commit a", "git commit -q --amend -m b"},
		"rebase":        {"commit a; commit b; commit c", "git rebase -q --onto HEAD~2 HEAD~"},
		"reset":         {"commit a", "git reset -q --soft HEAD~"},
		"subfolder":     {"mkdir d; cd d; commit a; git commit -qam b --allow-empty"},
		"merged branch": {"git checkout -qb x; commit a; git checkout -q main; git merge -q --no-ff -m m x"},
		"box's gc":      {"commit a; git gc -q"},
	} {
		t.Run(name, func(t *testing.T) { asOutside(t, "repo", commands...) })
	}
	t.Run("unborn", func(t *testing.T) {
		asOutside(t, "git init -q", "touch x; git add x", "commit a", "git commit -q --amend -m b")
	})
	t.Run("sweeps up staging", func(t *testing.T) { asOutside(t, "repo; touch x; git add x", "commit a") })
	t.Run("leaves staging", func(t *testing.T) {
		asOutside(t, "repo; touch x; git add x", "echo y >one; git commit -qm y one")
	})
	eachLayout(t, func(t *testing.T, script string) { asOutside(t, script, "commit new; echo x >one; git add one") })
}

func TestHostStagesMeanwhile(t *testing.T) {
	f := newBox(t, "repo")
	f.mounted("commit a; echo box >one; git commit -qam box")
	f.host("touch x; echo host >one; git add x one")
	equal(t, f.collect(), "")
	equal(t, f.host("subjects; git status -s; git show :one"), "box a two one\nM  one\nA  x\nhost")
	equal(t, f.mounted("git status -s"), "M  one\nA  x")
}

func TestHostCommitsWhileTheBoxStages(t *testing.T) {
	f := newBox(t, "repo")
	f.mounted("touch x; git add x")
	f.host("commit theirs")
	equal(t, f.collect(), "")
	equal(t, f.mounted("subjects; git status -s"), "theirs two one\nA  x")
}

func TestCommitsWait(t *testing.T) {
	for _, tt := range []struct{ name, box, host, why string }{
		{"host commits", "commit a", "commit theirs", "moved on the host too"},
		{"host switches", "commit a", "git checkout -qb other", "another branch"},
		{"both move", "git checkout -qb side; commit a", "git commit -qm theirs --allow-empty", "your HEAD moved too"},
		{"user's commit", "git commit -q --amend -m a", "", "commits of yours"},
		{"host merges", "commit a", "git rev-parse HEAD >.git/MERGE_HEAD", "middle of a merge"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newBox(t, "repo")
			f.mounted(tt.box)
			before := f.host(tt.host + "\n" + hostView)
			notice := f.collect()
			contains(t, notice, "wait on box/b: ")
			contains(t, notice, tt.why)
			equal(t, strings.Count(notice, "\n"), 0)
			equal(t, f.collect(), "")
			equal(t, f.host(hostView), before)
			f.wantHistory("a", true)
			f.wantCommits(0)
			contains(t, f.discard(), "box/b")
		})
	}
}

func TestWaitingTwiceLosesNothing(t *testing.T) {
	f := newBox(t, "repo")
	for _, name := range []string{"a", "b"} {
		f.mounted("commit " + name)
		f.host("commit host-" + name)
		f.collect()
	}
	equal(t, f.mounted("subjects"), "host-b host-a two one")
	f.discard()
	equal(t, f.host("git log --all --format=%s | sort | xargs"), "a b host-a host-b one two")
}

func TestIndexLock(t *testing.T) {
	f := newBox(t, "repo")
	f.mounted("commit a")
	f.host("touch .git/index.lock")
	contains(t, f.collect(), "index.lock")
	f.host("rm .git/index.lock")
	equal(t, f.collect(), "")
	equal(t, f.host(hostView), "## main\na two one")
}

func TestInterruptedCollect(t *testing.T) {
	f := newBox(t, "repo")
	f.mounted("commit a")
	// As if killed between moving the branch and replacing the index.
	f.host("cp -a ../state/seeds.json ../state/base .git/index ..")
	f.collect()
	f.host("cp -a ../seeds.json ../base ../state; cp ../index .git; rm ../state/collected.json")
	equal(t, f.collect(), "")
	equal(t, f.host(hostView), "## main\na two one")
}

func TestStashesAndBranchesAreKept(t *testing.T) {
	eachKind(t, "repo; echo mine >one; git stash -q", func(t *testing.T, f *fixture) {
		const kept = "git for-each-ref --format='%(subject)' refs/box/b/heads refs/box/b/stash refs/box/b/commits | sort | xargs"
		contains(t, f.run(`on=$(git branch --show-current); git checkout -qb side; commit a; git checkout -q --detach $on; commit b
			git checkout -q $on; echo x >one; git stash -q; git branch empty`), "refs/box/b/heads/side")
		contains(t, f.host(kept), "two a b")
		equal(t, f.run("git stash pop -q"), "")
		equal(t, f.host(kept), "a b")
		equal(t, f.host("git stash list | wc -l; git branch --list side empty"), "1")
		f.wantCommits(0)
		equal(t, len(strings.Fields(f.discard())), 2)
	})
}

func TestUnfinishedInTheBox(t *testing.T) {
	const diverge = "git checkout -qb side; echo s >one; git commit -qam s; git checkout -q main; echo m >one; git commit -qam m; "
	f := newBox(t, "repo")
	f.run(diverge + "! git merge side")
	equal(t, f.host("subjects; git status -s"), "m two one\n M one")
	f.run("git commit -qam merged")
	equal(t, f.host("git status -s; git rev-list --count HEAD"), "5")

	f = newBox(t, "repo")
	f.run(diverge + "! git rebase side")
	f.run("git add one; GIT_EDITOR=true git rebase --continue")
	equal(t, f.host(hostView), "## main\nm s two one")
}

func TestIdleCommandNeedsNoGit(t *testing.T) {
	eachKind(t, "repo", func(t *testing.T, f *fixture) {
		for _, script := range []string{"", "commit a", "touch x; git add x", "git stash -q", "git checkout -qb side; commit b"} {
			f.run(script)
			f.gitRuns = 0
			f.run("touch one; git status")
			f.Epoch()
			f.Taken()
			_, _, err := f.Tracked(t.Context(), "")
			must(t, err)
			if f.gitRuns > 0 {
				t.Errorf("git ran after %q", script)
			}
		}
		time.Sleep(2 * record.ClockTick)
		f.collect()
		start := time.Now()
		f.collect()
		t.Log("Collect took", time.Since(start))
	})
}

func TestEpochAndHistory(t *testing.T) {
	f := newBox(t, "repo")
	first := f.Epoch()
	f.run("commit a")
	f.run("commit b")
	equal(t, f.Epoch(), first)
	f.wantHistory("b a", false)
	f.wantStatus(Status{"main", 2})
	f.host("commit theirs")
	second := f.Epoch()
	f.wantHistory("", false)
	f.run("commit c")
	equal(t, f.Epoch(), second)
	f.wantHistory("c", false)
	f.host("git reset -q HEAD~")
	equal(t, first == second || f.Epoch() == second, false)
}

func TestStrandedWork(t *testing.T) {
	f := newBox(t, submodule)
	contains(t, f.run("cd lib/up; commit a"), "submodule lib/up")
	equal(t, f.run("commit b"), "")
	f.wantCommits(1)

	f = newBox(t, "")
	contains(t, f.run("repo"), "repository of its own")
	equal(t, f.run("commit three"), "")
}

func TestHostGC(t *testing.T) {
	const prune = "git reflog expire --expire=now --all; git gc -q --prune=now"
	f := newBox(t, "repo; git checkout -qb old; commit old; git checkout -q main; echo staged >s; git add s")
	f.run("git branch mine old; git gc -q")
	key, load, err := f.Tracked(t.Context(), "")
	must(t, err)
	_, err = load()
	must(t, err)
	f.host("git branch -qD old; git rm -qf s; git commit -q --amend -m other; " + prune)
	f.sync()
	f.host(prune)
	equal(t, f.mounted("subjects mine; git show $(echo staged | git hash-object --stdin); git fsck --no-dangling"), "old two one\nstaged")
	equal(t, f.host("subjects "+key), "two one")
}
