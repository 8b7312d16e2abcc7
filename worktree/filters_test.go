//go:build linux

package worktree

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"box/worktree/filter"
	"box/worktree/internal/gitfile"
)

const filterRole = "filter"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == filterRole {
		if err := filter.Serve(os.Args[2:], os.Stdin, os.Stdout, os.Stderr); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
		syscall.Exit(0) // under -race, os.Exit waits a second
	}
	os.Exit(m.Run())
}

func testFilter() (host, box filter.Program) {
	self, _ := os.Executable()
	return filter.Program{self, filterRole}, filter.Program{"/.box/box", filterRole}
}

// The filter rot simulates encryption, and logs each time it runs.
const (
	rot        = `'touch $HOME/ran; tr a-z n-za-m'`
	defineRot  = "git config $scope filter.rot.clean " + rot + "; git config $scope filter.rot.smudge " + rot + "; "
	addKey     = "echo secret >a.key; git add -A; git commit -qm key; rm $HOME/ran\n"
	withSecret = "repo; " + defineRot + "echo '*.key filter=rot' >.gitattributes; " + addKey
)

// start prepares the box as a command does, hiding the given paths.
func (f *fixture) start(hidden ...string) {
	f.t.Helper()
	f.sync()
	_, err := f.PrepareFilters(f.t.Context(), hidden)
	must(f.t, err)
}

func filterError(t *testing.T, err error) *FilterError {
	t.Helper()
	held, ok := errors.AsType[*FilterError](err)
	if !ok {
		t.Fatalf("got %v, want a FilterError", err)
	}
	return held
}

func (f *fixture) wantHeld() *FilterError {
	f.t.Helper()
	_, err := f.Collect(f.t.Context())
	return filterError(f.t, err)
}

// wantNoLeak checks that no object of the host contains the word "plain", and that the
// host's filter has not run.
func (f *fixture) wantNoLeak() {
	f.t.Helper()
	equal(f.t, f.host("git cat-file --batch-all-objects --batch | grep -ac plain || true; ls ../ran 2>/dev/null || true"), "0")
}

func TestUnfilteredCommitsStayInTheBox(t *testing.T) {
	const edit = "echo plain >a.key; "
	eachKind(t, withSecret, func(t *testing.T, f *fixture) {
		f.start()
		base := f.host("git rev-parse HEAD")
		for _, script := range []string{
			edit + "git commit -qam x",
			"mkdir d; echo plain >'d/new\n.key'; git add d; git commit -qm x",
			edit + "git commit -qam x; git revert --no-edit HEAD; commit later",
			edit + "git rm -q .gitattributes; git commit -qam x",
			edit + "git -c filter.rot.process= -c filter.rot.required=false commit -qam x",
			"echo 'new filter=rot' >>.gitattributes; echo plain >new; git add .; git commit -qm x",
			"git mv one one.key; git commit -qm x", // the host has this blob, but not filtered
			"git update-index --cacheinfo 100644,$(echo plain | git hash-object -w --stdin),a.key; git update-ref HEAD $(git commit-tree -p HEAD -m x $(git write-tree))",
			edit + "git add .; git update-ref HEAD $(git commit-tree -p HEAD -p HEAD~ -m merge $(git write-tree))",
			"echo 'b.key -filter' >>.gitattributes; git commit -qam 'for a later box'",
		} {
			f.mounted("git reset -q --hard " + base + "; " + script)
			held := f.wantHeld()
			contains(t, held.Next, "git reset "+base[:gitfile.ShortID])
			if n, err := f.Commits(t.Context()); n == 0 || err != nil {
				t.Errorf("%s: the box has %d commits of its own, %v", script, n, err)
			}
		}
		f.wantNoLeak()
		equal(t, f.host("git for-each-ref --format='%(objectname)' refs/heads | uniq"), base)

		// The hint lets the earlier commits through, and keeps the edit.
		f.mounted("git reset -q --hard " + base + "; commit good; " + edit + "git commit -qam x")
		_, hint, _ := strings.Cut(f.wantHeld().Next, " -- ")
		equal(t, f.run(hint), "")
		f.wantHistory("good", f.Worktree)
		f.wantCommits(0)
		equal(t, f.host("cat "+f.Files()+"/a.key"), "plain")
		f.wantNoLeak()
	})
}

func TestUnfilteredSideWorkStaysInTheBox(t *testing.T) {
	f := newBox(t, withSecret)
	f.start()
	notices := f.run(`echo plain >a.key; git stash -q; echo plain >b.key; git stash -qu
		git switch -qc side; echo plain >a.key; git commit -qam x; git tag -am x annotated; git tag tree HEAD^{tree}
		git switch -q --detach; commit detached; git switch -qc fine main; commit fine; git switch -q main; commit landed`)
	for _, want := range []string{"a stash stays", "side stays", "refs/tags/annotated stays", "refs/tags/tree stays", "commits/"} {
		contains(t, notices, want)
	}
	equal(t, f.host("subjects; git for-each-ref --format='%(refname)' refs/box"), "landed key two one\nrefs/box/b/heads/fine\nrefs/box/b/pin")
	equal(t, f.run("commit again"), "")

	contains(t, f.run("echo plain >a.key; git add a.key"), `"a.key" has not been through the filter "rot"`)
	f.wantNoLeak()
	equal(t, f.host("git status -s"), "M a.key")
}

func TestWhereFiltersAreDefinedAndNamed(t *testing.T) {
	const rule = "echo '*.key filter=rot' >"
	for name, script := range map[string]string{
		"global":      "scope=--global; " + defineRot + "mkdir -p ~/.config/git; " + rule + "~/.config/git/attributes; " + addKey,
		"system":      "scope=\"--file $HOME/system\"; " + defineRot + "git config include.path ~/system; " + rule + ".git/info/attributes; " + addKey + "git config --unset include.path",
		"included":    "scope='--file .git/more'; " + defineRot + "git config include.path more; git config --global core.attributesFile '~/rules'; " + rule + "~/rules; " + addKey,
		"uncommitted": defineRot + "echo .gitattributes >.git/info/exclude; " + rule + ".gitattributes; " + addKey,
		"named lfs":   "git config filter.lfs.clean " + rot + "; echo '*.key filter=lfs' >.gitattributes; " + addKey,
	} {
		t.Run(name, func(t *testing.T) {
			f := newBox(t, "repo; "+script)
			if name == "system" {
				t.Setenv("GIT_CONFIG_NOSYSTEM", "0")
				t.Setenv("GIT_CONFIG_SYSTEM", f.home+"/system")
			}
			f.start()
			equal(t, f.mounted("touch a.key; git status -s; rm -f .gitattributes .git/info/attributes; git config --unset core.attributesFile || true"), "")
			f.start()
			f.mounted("echo plain >b.key; git add b.key; git commit -qm x")
			contains(t, f.wantHeld().Reason, "b.key")
			f.wantNoLeak()
		})
	}
	t.Run("nowhere", func(t *testing.T) {
		f := newBox(t, "repo; "+rule+".gitattributes; git config filter.other.clean cat")
		equal(t, f.run("commit a.key"), "")
		f.wantHistory("a.key", false)
	})
}

func TestUntouchedFilteredFiles(t *testing.T) {
	eachKind(t, withSecret, func(t *testing.T, f *fixture) {
		content := map[bool]string{false: "secret", true: "frperg"}[f.Worktree]
		f.start()
		equal(t, f.mounted("touch a.key; git status -s; git diff; rm a.key; git restore a.key; cat a.key"), content)
		equal(t, f.run("echo more >>one; touch a.key; git commit -qam one; git mv a.key b.key; touch b.key; git commit -qam moved"), "")
		f.start()
		equal(t, f.run("git rm -q b.key; git commit -qm gone"), "")
		f.start()
		equal(t, f.run("git revert --no-edit HEAD; echo '*.pem filter=rot' >>.gitattributes; git commit -qam rule"), "")
		equal(t, f.mounted("touch b.key; git status -s; cat b.key"), content)
		f.wantCommits(0)
		if f.Worktree {
			f.wantUncommitted(0)
		}
		f.wantNoLeak()
	})
}

func TestWhatTheStandInKnows(t *testing.T) {
	f := newBox(t, withSecret+`for name in touched edited hidden; do echo $name >$name.key; done; git add .; git commit -qm more
		touch -d tomorrow touched.key; echo longer >>edited.key`)
	f.start("hidden.key")
	equal(t, f.mounted("git status -s touched.key edited.key 2>/dev/null"), "M edited.key")
	equal(t, f.mounted("cat /.box/filters/pairs/* | grep -c hidden || true"), "0")
	f.start("a.key")
	equal(t, f.mounted("cat /.box/filters/pairs/* | grep -c -e secret -e a.key || true; grep -hx hidden /.box/filters/pairs/*"), "0\nhidden")
	contains(t, f.mounted("echo plain >hidden.key; git add hidden.key"), `"hidden.key" needs the filter "rot"`)
	contains(t, f.mounted("git restore edited.key"), `"edited.key" is written as git stores it`)
}

func TestAnEditThatPassesForATouchIsNotLost(t *testing.T) {
	f := newBox(t, withSecret+"echo edited >a.key; touch -d tomorrow a.key")
	f.start()
	equal(t, f.run("git mv a.key b.key; git mv b.key a.key; commit other"), "")
	_, saved, _ := strings.Cut(f.run("git switch -q --detach HEAD~2"), "it is saved as ")
	saved, _, _ = strings.Cut(saved, "\n")
	equal(t, f.host("cat "+saved), "edited")
}

func TestHeldCommitsOutlastTheFilter(t *testing.T) {
	f := newBox(t, withSecret)
	f.mounted("echo plain >a.key; git commit -qam x")
	f.host("git config --remove-section filter.rot") // as git-crypt lock does
	f.sync()
	contains(t, f.wantHeld().Reason, "a.key")
}

func TestMergeWritesNoFilteredFile(t *testing.T) {
	f := newWorktree(t, withSecret+"git switch -qc other; echo newer >a.key; git commit -qam newer; git switch -q main; rm ../ran")
	f.mounted("echo plain >a.key; echo more >>one")
	contains(t, filterError(t, f.CommitAll(t.Context(), "x")).Next, f.Files())
	contains(t, f.run("git add .; git commit -qm one one"), "some staging stays")
	f.wantUncommitted(1)
	f.merge(1)

	equal(t, f.run("git checkout -q other -- a.key; git commit -qm newer"), "")
	_, err := f.Merge(t.Context())
	_, hint, _ := strings.Cut(filterError(t, err).Next, ": ")
	equal(t, f.host("cat a.key"), "secret")
	f.wantNoLeak()
	equal(t, f.host(hint+" -q; cat a.key"), "newer")
}

func TestHeldStagingStaysInAWorktree(t *testing.T) {
	f := newWorktree(t, withSecret)
	contains(t, f.run("echo plain >a.key; echo more >>one; git add .; git restore -s HEAD a.key"), "some staging stays")
	equal(t, f.host("git -C "+f.Files()+" diff --cached --name-only"), "one")
	equal(t, f.mounted("git show :a.key"), "plain")
	must(t, f.CommitAll(t.Context(), "x"))
	equal(t, f.mounted("git show :a.key"), "plain")
	f.wantNoLeak()
}

func TestRewindOfHeldCommits(t *testing.T) {
	eachKind(t, withSecret, func(t *testing.T, f *fixture) {
		f.start()
		r := f.Rewind(f.Position(), "")
		f.mounted("commit good; echo plain >a.key; git commit -qam x")
		_ = f.wantHeld()
		r.To = f.Position()
		plan, err := r.Plan(t.Context())
		must(t, err)
		equal(t, fmt.Sprint(len(plan.Removed), plan.Kept), "2")
		must(t, r.Apply(t.Context(), nil))
		equal(t, f.collect(), "")
		equal(t, f.mounted("subjects -1; git diff --cached"), "key")

		must(t, f.Rewind(r.To, r.From).Apply(t.Context(), nil))
		equal(t, f.mounted("subjects -1; git diff --cached"), "x")
		_ = f.wantHeld()
		equal(t, f.host("subjects -1 "+f.tip()), "key")
		f.wantNoLeak()
	})
}
