//go:build linux

package worktree

import (
	"strings"
	"testing"
)

const (
	withSide = "repo; git switch -qc side; commit aside; git switch -q main"
	branches = "git for-each-ref --format='%(refname:short)=%(subject)' refs/heads | xargs"
)

func TestHostFollowsToANewBranch(t *testing.T) {
	eachLayout(t, func(t *testing.T, script string) {
		f := newBox(t, script)
		equal(t, f.run("git switch -qc feature; commit new"), "your checkout followed the box to feature")
		equal(t, f.host("git status --porcelain -b; subjects -1; subjects -1 box/b"), "## feature\nnew\nnew")
		f.wantHistory("new", false)
		f.wantCommits(0)
		equal(t, f.discard(), "")
	})
}

func TestSwitchesAsIfRunOutside(t *testing.T) {
	const view = "git status --porcelain -b; subjects; git rev-parse --symbolic-full-name @{-1}; git for-each-ref --format='%(refname:short)=%(subject)' refs/heads | grep -v ^box/"
	for name, commands := range map[string][]string{
		"no commit":          {"git switch -qc feature"},
		"with staging":       {"echo x >one; git add one; git switch -qc feature; touch y"},
		"existing":           {"git switch -q side"},
		"existing, commit":   {"git switch -q side; commit a"},
		"and back":           {"git switch -qc feature; commit a", "git switch -q main"},
		"commit, then leave": {"git switch -qc feature; commit a", "commit b; git switch -q main"},
		"commit, then start": {"commit a; git switch -qc feature; commit b"},
		"merge back":         {"git switch -qc feature; commit a", "git switch -q main; git merge -q feature"},
		"amend later":        {"git switch -qc feature; commit a", "git switch -q main", "git switch -q feature; git commit -q --amend -m b"},
		"reset its own":      {"git switch -qc feature side", "git reset -q --hard HEAD~2"},
		"take back a merge":  {"git switch -q side", "git switch -q main; git merge -q side", "git reset -q --hard HEAD~"},
		"detach":             {"git switch -q --detach HEAD~"},
		"detach and back":    {"git switch -q --detach HEAD~", "git switch -q --detach side", "git switch -q main"},
		"orphan":             {"git switch -q --orphan pages", "commit a"},
	} {
		t.Run(name, func(t *testing.T) {
			view := view
			if name == "detach and back" || name == "orphan" {
				view = strings.Replace(view, "git rev-parse --symbolic-full-name @{-1}; ", "", 1)
			}
			want := newFixture(t, withSide).host(strings.Join(commands, "\n") + "\n" + view)
			f := newBox(t, withSide)
			for _, command := range commands {
				if notice := f.run(command); strings.Contains(notice, "\n") || notice != "" && !strings.HasPrefix(notice, "your checkout followed") {
					t.Errorf("after %s: %s", command, notice)
				}
			}
			equal(t, f.host(view), want)
			equal(t, f.mounted("git status --porcelain -b"), f.host("git status --porcelain -b"))
			f.wantCommits(0)
			equal(t, f.discard(), "")
		})
	}
}

func TestHostStays(t *testing.T) {
	for _, tt := range []struct{ name, setup, box, host, why string }{
		{"odd name", "", `git switch -qc '$(id)'`, "", "too unusual"},
		{"remote's name", "git remote add origin /up", "git switch -qc origin/main", "", "remote origin"},
		{"another box's name", "", "git switch -qc box/other", "", "under box/"},
		{"a tag", "git tag v1", "git symbolic-ref HEAD refs/tags/v1", "", "not an ordinary branch"},
		{"an alias", "git symbolic-ref refs/heads/alias refs/heads/side", "git symbolic-ref HEAD refs/heads/alias", "", "not an ordinary branch"},
		{"other worktree", "git worktree add -q ../other side", "git switch -q side", "", "another worktree"},
		{"rebased elsewhere", "git worktree add -q ../other side; ! git -C ../other rebase -q -x false HEAD~", "git switch -q side", "", "another worktree"},
		{"reset", "", "git switch -qC side", "", "commits of yours"},
		{"amend", "", "git switch -q side; git commit -q --amend -m other", "", "commits of yours"},
		{"branch moved", "", "git switch -q side", "git branch -f side HEAD~", "side moved on the host too"},
		{"branch deleted", "", "git switch -q side", "git branch -qD side", "side moved on the host too"},
		{"same new name", "", "git switch -qc new", "git branch new side", "new moved on the host too"},
		{"both switch", "", "git switch -qc new", "git switch -qc mine", "your HEAD moved too"},
		{"bisect", "", "git switch -qc new", "git bisect start >&2", "bisect"},
		{"hook", "mkdir .husky; commit .husky/pre-commit", "git switch -qc new; echo x >.husky/pre-commit; git commit -qam x", "", "runs or obeys"},
		{"nested repository", "", "git switch -qc new; mkdir n; (cd n; repo); git add n; git commit -qm n", "", "nested repository"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			const view = "git symbolic-ref HEAD; git for-each-ref refs/heads refs/tags | grep -v heads/box/b; git ls-files -s"
			f := newBox(t, withSide+"\n"+tt.setup)
			f.mounted(tt.box)
			before := f.host(tt.host + "\n" + view)
			contains(t, f.collect(), tt.why)
			equal(t, f.host(view), before)
			equal(t, f.collect(), "")
			f.wantCommits(0)
		})
	}
}

// A box may move a branch over the user's commits. That doesn't make them its own.
func TestBoxCannotAdoptCommits(t *testing.T) {
	f := newBox(t, withSide)
	f.run("git merge -q side")
	contains(t, f.run("git switch -qC side HEAD~"), "commits of yours")
	equal(t, f.host(branches), "main=aside side=aside")

	// Nor may it drop one that only its own branch still has.
	f = newBox(t, withSide)
	f.run("git switch -qc feature side")
	f.host("git branch -qd side")
	contains(t, f.run("git reset -q --hard HEAD~"), "commits of yours")
	equal(t, f.host(branches), "feature=aside main=two")
}

func TestBoxDeletesNoBranch(t *testing.T) {
	f := newBox(t, withSide)
	f.run("git branch -m renamed; git branch -qD side")
	equal(t, f.host("git branch --show-current; "+branches), "renamed\nmain=two renamed=two side=aside")
}

func TestLeavingADetachedHeadKeepsItsCommits(t *testing.T) {
	const kept = "git for-each-ref --format='%(subject)' refs/box/b/commits"
	f := newBox(t, "repo; git switch -q --detach; commit mine")
	contains(t, f.run("git switch -q main"), "kept as refs/box/b/commits/")
	equal(t, f.host("git branch --show-current; "+kept), "main\nmine")

	f = newBox(t, "repo")
	f.run("git switch -q --detach; commit a")
	f.run("git switch -q --detach HEAD~2")
	equal(t, f.host("subjects; "+kept), "one\na")
}

func TestSwitchKeepsTheHostsStaging(t *testing.T) {
	f := newBox(t, withSide)
	f.mounted("git switch -q side")
	f.host("touch x; git add x")
	f.collect()
	equal(t, f.host("git status --porcelain -b"), "## side\nA  x")
}

func TestSwitchWaitsForTheHost(t *testing.T) {
	f := newBox(t, "repo")
	f.mounted("git switch -qc feature; commit a")
	f.host("git rev-parse HEAD >.git/MERGE_HEAD")
	contains(t, f.collect(), "middle of a merge")
	equal(t, f.host("git branch --show-current; rm .git/MERGE_HEAD"), "main")
	contains(t, f.collect(), "followed")
	equal(t, f.host("git status --porcelain -b; subjects"), "## feature\na two one")
}

func TestInterruptedSwitch(t *testing.T) {
	for _, undo := range []string{"git symbolic-ref HEAD refs/heads/main; git read-tree main", "git symbolic-ref HEAD refs/heads/main", ""} {
		f := newBox(t, "repo")
		f.mounted("git switch -qc feature; commit a")
		f.host("cp -a ../state/seeds.json ../state/base ..")
		f.collect()
		f.host("cp -a ../seeds.json ../base ../state; rm ../state/collected.json\n" + undo)
		f.collect()
		equal(t, f.host("git status --porcelain -b; subjects"), "## feature\na two one")
	}
}

// Sync is killed after it has switched the box, and the user then switches back.
func TestInterruptedSyncIsNotASwitch(t *testing.T) {
	f := newBox(t, withSide)
	f.sync()
	f.host(`sed 's/"ledger"/"switching":true,&/' ../state/seeds.json >../seeds.json; cp -a ../state/base ..; git switch -q side`)
	f.sync()
	f.host("cp -a ../seeds.json ../base ../state; git switch -q main")
	f.collect()
	equal(t, f.host("git branch --show-current"), "main")
	equal(t, f.mounted("git branch --show-current"), "main")
}

func TestHistoryCoversEveryBranch(t *testing.T) {
	f := newBox(t, withSide)
	f.run("commit a")
	f.run("git switch -q side; commit b")
	f.wantHistory("b a", false)
	f.run("git switch -q main")
	f.wantHistory("a b", false)
	f.run("git switch -qc feature; commit c")
	f.host("git switch -q main")
	f.wantHistory("c", true)
	f.merge(1)
	equal(t, f.host("git status --porcelain -b; subjects"), "## main\nc a two one")
}

func TestFollowingLeavesWaitingCommitsAlone(t *testing.T) {
	f := newBox(t, "repo")
	f.mounted("commit waits")
	f.host("git commit -qm theirs --allow-empty")
	f.collect()
	f.run("git switch -qc feature; commit a")
	equal(t, f.host(branches), "box/b=waits feature=a main=theirs")
}

func TestRewindTakesTheHostBack(t *testing.T) {
	for script, want := range map[string]string{
		"git switch -qc feature; commit a":           "feature=two main=two side=aside",
		"git switch -q side; commit a":               "main=two side=aside",
		"commit a; git switch -qc feature; commit b": "feature=two main=two side=aside",
	} {
		f := newBox(t, withSide)
		r := f.rewindOf(script)
		const view = "git branch --show-current; git diff --cached; subjects"
		after := f.host(view)
		must(t, r.Apply(t.Context(), nil))
		equal(t, f.host(view+"; "+branches), "main\ntwo one\n"+want)
		must(t, f.Rewind(r.To, r.From).Apply(t.Context(), nil))
		equal(t, f.host(view), after)
	}
}
