//go:build linux

package worktree

import (
	"strings"
	"testing"

	"box/worktree/internal/sets"
)

// conceal calls Sync and then Conceal, as a command does.
func (f *fixture) conceal(paths ...string) {
	f.t.Helper()
	f.sync()
	must(f.t, f.Conceal(f.t.Context(), paths))
}

func TestConcealedFilesAreNoChange(t *testing.T) {
	for name, setup := range map[string]string{
		"plain":  "",
		"split":  "git update-index --split-index",
		"sparse": "git sparse-checkout set --sparse-index dir",
	} {
		t.Run(name, func(t *testing.T) {
			f := newBox(t, "repo; mkdir dir far; commit dir/key; commit far/file\n"+setup+"\necho edit >>one; echo edit >>dir/key; touch 'a *b' 'a xb'")
			const status, all = "git status --short -z | xargs -0 echo", "M dir/key  M one ?? a *b ?? a xb"
			flags := f.host("git ls-files -t")
			equal(t, f.box(status), all)

			f.conceal("one", "dir", "a *b")
			equal(t, f.box(status), "?? a xb")
			equal(t, f.collect(), "")
			f.box("git add -A; git commit -qam box")
			equal(t, f.collect(), "")
			equal(t, f.host("git show --format= --name-only"), "a xb")
			equal(t, f.host("git ls-files -t | grep -v 'a xb'"), flags)

			// The host's index replaces the box's.
			f.host("commit three")
			f.conceal("one", "dir", "a *b")
			equal(t, f.box(status), "")

			f.conceal()
			equal(t, f.box(status), strings.TrimSuffix(all, " ?? a xb"))
			equal(t, f.collect(), "")
			equal(t, f.host("git ls-files -t | grep -v 'a xb\\|three'"), flags)
		})
	}
}

func TestConcealKeepsTheUsersBits(t *testing.T) {
	f := newBox(t, "repo; git update-index --skip-worktree one")
	f.conceal("one", "two")
	f.box("commit three")
	f.collect()
	f.conceal()
	f.box("commit four")
	f.collect()
	equal(t, f.host("git ls-files -t one two | xargs"), "S one H two")
	equal(t, f.box("git ls-files -t one two | xargs"), "S one H two")
}

func TestConcealInSubmodule(t *testing.T) {
	f := newBox(t, "mkdir ../lib; (cd ../lib; repo); repo; git submodule -q add ../lib; git commit -qm lib; echo edit >>lib/one; touch lib/new")
	equal(t, f.mounted("git status --porcelain"), "M lib")
	f.conceal("lib/one", "lib/new")
	equal(t, f.mounted("git status --porcelain"), "")
}

func TestInHistory(t *testing.T) {
	f := newBox(t, `repo; mkdir dir; commit dir/key; commit gone; git rm -q gone; git commit -qm removed
touch stashed; git stash -qu; touch staged untracked; git add staged`)
	found, err := f.InHistory(t.Context(), []string{"one", "on", "dir", "gone", "stashed", "staged", "untracked", "t*"})
	must(t, err)
	equal(t, strings.Join(sets.Unique(found), " "), "dir gone one staged stashed")
}
