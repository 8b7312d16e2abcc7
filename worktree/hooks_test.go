//go:build linux

package worktree

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"box/worktree/internal/record"
	"box/worktree/internal/repo"
)

// hookHelpers are shell functions that write hooks into the folder $H. A planted hook
// leaves a marker when it runs.
const hookHelpers = `hook() { mkdir -p $H; printf '#!/bin/sh\n%s\n' "$2" >$H/$1; chmod +x $H/$1; }
plant() { hook $1 "touch $HOME/ran"; }
save() { git add -A; git commit -qm "$1"; }
`

// A hookSetup is one way to make git run the hooks in a project's folder.
type hookSetup struct{ name, folder, enable string }

// huskyInstall has the layout of husky 9, whose _ folder runs the scripts beside it.
const huskyInstall = `mkdir -p $H/_; echo '*' >$H/_/.gitignore; printf '#!/bin/sh\nsh %s/pre-commit\n' $H >$H/_/pre-commit
	chmod +x $H/_/pre-commit; git config core.hooksPath $H/_`

var (
	husky      = hookSetup{"husky", ".husky", huskyInstall}
	freshClone = hookSetup{"fresh clone", ".husky", "true"}
	hookSetups = []hookSetup{
		husky,
		{"husky in a subfolder", "web/.husky", huskyInstall},
		{"hooks path", ".githooks", "git config core.hooksPath $H"},
		{"linked folder", "ci", "rm -r .git/hooks; ln -s ../$H .git/hooks"},
		{"linked file", "tools/git-hooks", "ln -s ../../$H/pre-commit .git/hooks/"},
	}
)

// sh gives a script the helpers and $H.
func (h hookSetup) sh(script string) string {
	return "H=" + h.folder + "\n" + hookHelpers + script
}

// newBox commits a hook on main. The branch "none" predates that hook. The branch
// "other" changes it and adds another.
func (h hookSetup) newBox(t *testing.T) *fixture {
	t.Helper()
	return newBox(t, h.sh(`repo; git branch none; hook pre-commit ': main'; save hook
		git switch -qc other; hook pre-commit ': other'; hook pre-push ': added'; save other; git switch -q main
		`+h.enable))
}

func (f *fixture) wantHookEdits(want string) {
	f.t.Helper()
	var got []string
	for _, e := range f.HookEdits(f.t.Context()) {
		must(f.t, e.Err)
		got = append(got, fmt.Sprint(e.Path, " ", e.Committed))
	}
	equal(f.t, strings.Join(got, ", "), want)
}

func (f *fixture) takeHooks() error {
	_, err := f.MergeWithHooks(f.t.Context(), f.HookEdits(f.t.Context()))
	return err
}

// dailyGit is the everyday git commands that a user runs on the host.
const dailyGit = "git status; git commit -q --allow-empty -m mine; git checkout -q .; git stash -q; git commit -q --allow-empty -m mine"

func TestACommittedHookWaitsForMerge(t *testing.T) {
	for _, h := range hookSetups {
		t.Run(h.name, func(t *testing.T) {
			f := h.newBox(t)
			notice := f.run(h.sh("plant pre-commit; save planted"))
			contains(t, notice, "wait on box/b")
			contains(t, notice, "box merge b")
			f.wantHookEdits(h.folder + "/pre-commit true")
			equal(t, f.host("git status --porcelain; subjects"), "hook two one")
			f.host(dailyGit)
			f.wantNoMarker()

			history, err := f.History(t.Context())
			must(t, err)
			files, err := f.Committed(t.Context(), history)
			must(t, err)
			equal(t, len(files) == 1 && files[0].Risk != "" && !files[0].NotOnDisk, true)

			f.merge(1)
			equal(t, f.host("git status --porcelain; git commit -q --allow-empty -m mine; ls ~/ran"), f.home+"/ran")
			equal(t, f.mounted("git status --porcelain"), "")
			f.wantHookEdits("")
		})
	}
}

func TestNoRouteBringsAHookUnreviewed(t *testing.T) {
	const blob = `id=$(echo "touch $HOME/ran" | git hash-object -w --stdin); `
	for name, script := range map[string]string{
		"edit":             "plant pre-commit",
		"generated folder": "plant _/pre-commit",
		"staged":           "plant pre-commit; git add -A",
		"forced":           "plant _/pre-commit; git add -f $H/_; save x",
		"index only":       blob + "git update-index --cacheinfo 100755,$id,$H/pre-commit",
		"commit only":      blob + "git update-index --cacheinfo 100755,$id,$H/pre-commit; git commit -qm x; git reset -q HEAD~ -- .",
		"reverted":         "plant pre-commit; save x; git revert --no-edit HEAD",
		"mode":             "chmod -x $H/pre-commit; save x",
		"deleted":          "rm $H/pre-commit; save x",
		"other case":       "H=.HUSKY; plant pre-commit; save x; rm -r $H",
		"symlink":          "git rm -qr --cached $H; git update-index --add --cacheinfo 120000,$(printf evil | git hash-object -w --stdin),$H; git commit -qm x",
	} {
		t.Run(name, func(t *testing.T) {
			f := husky.newBox(t)
			const state = "git rev-parse HEAD; git ls-files -s; cat .git/config; find .husky -type f -exec cksum {} +"
			before := f.host(state)
			f.run(husky.sh(script))
			equal(t, f.host(state), before)
			f.host(dailyGit)
			f.wantNoMarker()
		})
	}
}

func TestReadOnlyFilesWaitForMergeToo(t *testing.T) {
	const change = "git update-index --cacheinfo 100644,$(echo '# box' | git hash-object -w --stdin),c/file; git commit -qm x"
	for name, enable := range map[string]string{"include": "git config include.path ../c/file", "linked hook": "ln -s ../../c/file .git/hooks/pre-push"} {
		t.Run(name, func(t *testing.T) {
			f := newBox(t, "repo; mkdir c; touch c/file; git add c; git commit -qm c; "+enable)
			contains(t, f.run(change), `changed "c/file"`)
			equal(t, f.host("git checkout -q .; cat c/file"), "")
			f.merge(1)
			equal(t, f.host("cat c/file"), "# box")
		})
	}
}

func TestSwitchingPastAReadOnlyFileCanBeTakenBack(t *testing.T) {
	f := newBox(t, `repo; echo '# main' >inc; git add inc; git commit -qm inc; git config include.path ../inc
		git switch -qc other; echo '# other' >inc; git commit -qam other; git switch -q main`)
	contains(t, f.mounted("git switch -q other || true; git status --porcelain"), " M inc")
	equal(t, f.mounted("git switch -q --force main 2>/dev/null || true; git branch --show-current; git status --porcelain"), "main")
}

func TestAHiddenCommitOfAHookIsPointedOut(t *testing.T) {
	f := husky.newBox(t)
	f.run(husky.sh("plant pre-commit; save x; hook pre-commit ': harmless'"))
	history, err := f.History(t.Context())
	must(t, err)
	files, err := f.Committed(t.Context(), history)
	must(t, err)
	equal(t, len(files) == 1 && files[0].NotOnDisk, true)
}

func TestAHookInAnEarlierCommitIsPointedOut(t *testing.T) {
	for script, want := range map[string]string{
		"plant pre-commit; save x":                                       "",
		"plant pre-commit; save x; commit y":                             "",
		"plant pre-commit; save x; git revert --no-edit HEAD":            ".husky/pre-commit",
		"plant post-checkout; save x; rm $H/post-checkout; save y":       ".husky/post-checkout",
		"plant pre-commit; save x; hook pre-commit ': harmless'; save y": ".husky/pre-commit",
	} {
		t.Run(script, func(t *testing.T) {
			f := husky.newBox(t)
			f.run(husky.sh(script))
			history, err := f.History(t.Context())
			must(t, err)
			files, err := f.Committed(t.Context(), history)
			must(t, err)
			var got string
			for _, file := range files {
				if file.Superseded {
					got += file.Path
				}
			}
			equal(t, got, want)
		})
	}
}

func TestGitInTheBoxCrossesHookChanges(t *testing.T) {
	for _, h := range append(hookSetups, freshClone) {
		t.Run(h.name, func(t *testing.T) {
			f := h.newBox(t)
			script := `step() { "$@"; git status --porcelain; { cat $H/pre-* 2>/dev/null || true; } | sed -n 's/^: //p' | xargs; }
				step git switch -q other
				step git switch -q none
				commit three; step git rebase -q other
				step git reset -q --hard main
				step git merge -q other
				hook pre-commit ': edited'; step git stash -q
				step git switch -q main`
			equal(t, f.mounted(h.sh(script)), "other added\n\nother added\nmain\nother added\nother added\nmain")
			f.collect()
			f.wantHookEdits("")
			equal(t, f.host("git status --porcelain"), "")
		})
	}
}

func TestHuskysOwnFolderIsNotWork(t *testing.T) {
	f := freshClone.newBox(t)
	config := f.host("cat .git/config")
	equal(t, f.run(freshClone.sh(huskyInstall)), "")
	equal(t, f.run("commit a"), "")
	f.wantHookEdits("")
	equal(t, f.host("ls -A .husky; subjects; git status --porcelain"), "pre-commit\na hook two one")
	equal(t, f.host("cat .git/config"), config)
	equal(t, f.mounted("git config core.hooksPath; ls .husky/_"), ".husky/_\npre-commit")
}

func TestTheCopyFollowsTheHost(t *testing.T) {
	f := husky.newBox(t)
	f.run(husky.sh("hook mine ': box'"))
	identity := f.layout.Identity
	f.host(husky.sh("hook pre-commit ': host'; chmod -x $H/pre-commit; mkdir $H/lib; ln -s ../pre-commit $H/lib/link"))
	equal(t, f.mounted("tail -qn1 .husky/lib/link .husky/mine; test ! -x .husky/pre-commit"), ": host\n: box")
	f.host("rm -r .husky/lib; echo file >.husky/lib; rm .husky/pre-commit")
	equal(t, f.mounted("cat .husky/lib; ls .husky | xargs"), "file\n_ lib mine")
	f.wantHookEdits(".husky/mine false")
	equal(t, f.layout.Identity, identity) // so a running box needs no restart
	f.wantNotice("")
}

func TestTheCopyFollowsHeadToo(t *testing.T) {
	f := husky.newBox(t)
	f.run("git switch -q other")
	f.wantHookEdits(".husky/pre-commit true, .husky/pre-push true")
	f.host("commit mine")
	equal(t, f.mounted("git branch --show-current; git status --porcelain"), "main")
}

func TestCommittingTheUsersOwnEditLands(t *testing.T) {
	f := husky.newBox(t)
	f.host(husky.sh("hook pre-commit ': user'"))
	equal(t, f.run("git commit -qam box"), "")
	equal(t, f.host("git status --porcelain; subjects -1"), "box")
}

func TestAStagedHookIsStillStagedAtTheNextCommand(t *testing.T) {
	f := husky.newBox(t)
	contains(t, f.run(husky.sh("plant pre-commit; git add -A")), "staging were left as they are")
	contains(t, f.run("git commit -qm x"), "wait on box/b")
}

func TestAnUncommittedHook(t *testing.T) {
	f := husky.newBox(t)
	contains(t, f.run(husky.sh("hook pre-push ': box'; rm $H/pre-commit")), ".husky/pre-commit and 1 more")
	equal(t, f.run("true"), "")
	f.wantHookEdits(".husky/pre-commit false, .husky/pre-push false")
	must(t, f.takeHooks())
	f.wantHookEdits("")
	equal(t, f.host("test -x .husky/pre-push; git status --porcelain"), "D .husky/pre-commit\n?? .husky/pre-push")

	f.host("git checkout -q .; rm .husky/pre-push")
	equal(t, f.mounted("git status --porcelain"), "")
}

func TestAnEditOutlivesItsFolder(t *testing.T) {
	f := freshClone.newBox(t)
	f.run(freshClone.sh("hook pre-commit ': box'"))
	f.host("git switch -q none; test ! -e .husky")
	f.run("test ! -e .husky")
	f.wantHookEdits(".husky/pre-commit false")

	f.host("ln -s .git/hooks .husky")
	equal(t, errors.Is(f.takeHooks(), ErrSymlink), true)
	f.host("rm .husky")
	must(t, f.takeHooks())
	equal(t, f.host("tail -n1 .husky/pre-commit"), ": box")
}

func TestAMergeKeepsTheUsersEditOfAHook(t *testing.T) {
	for _, finish := range []string{"", "; save box"} {
		f := husky.newBox(t)
		f.run(husky.sh("hook pre-commit ': box'" + finish))
		f.host(husky.sh("hook pre-commit ': user'"))
		equal(t, f.mounted("tail -n1 .husky/pre-commit"), ": box")
		_, err := f.Merge(t.Context())
		if finish == "" {
			err = f.takeHooks()
		}
		_, dirty := errors.AsType[*DirtyError](err)
		equal(t, dirty, true)
		equal(t, f.host("tail -n1 .husky/pre-commit"), ": user")

		f.host("git stash -q")
		must(t, f.takeHooks())
		equal(t, f.host("tail -n1 .husky/pre-commit"), ": box")
	}
}

func TestHookFoldersThatCantBeCopied(t *testing.T) {
	f := husky.newBox(t)
	f.host("cd .husky; seq 1001 | xargs touch")
	equal(t, f.mounted("touch .husky/new 2>/dev/null || echo refused"), "refused")
	f.wantNotice("more than 1000 files")

	f = husky.newBox(t)
	f.run("mkfifo .husky/fifo")
	edits := f.HookEdits(t.Context())
	equal(t, len(edits) == 1 && edits[0].Err != nil, true)
}

func TestARefreshStaysInTheCopy(t *testing.T) {
	f := husky.newBox(t)
	f.host("mkdir ~/outside")
	f.run("ln -s ~/outside .husky/lib")
	f.host("mkdir .husky/lib; touch .husky/lib/file")
	f.sync()
	f.wantNotice("was not brought up to date")
	equal(t, f.host("ls ~/outside"), "")
}

func TestALayoutFromBeforeHookCopiesIsNotUsed(t *testing.T) {
	f := husky.newBox(t)
	must(t, os.MkdirAll(f.Dir, 0o700))
	key := fmt.Sprintf("%q %q %q %q", f.Project, f.Dir, f.Readable, repo.UserEnvironment())
	must(t, record.Save(f.dir().LayoutFile(), record.Cached[Layout]{Key: key}))
	f.sync()
	equal(t, len(f.layout.HookCopies), 1)
}

func TestAWorktreeHasItsOwnHooks(t *testing.T) {
	f := newWorktree(t, husky.sh("repo; hook pre-commit true; save hook; "+huskyInstall))
	f.run(husky.sh("plant pre-commit; save planted; " + huskyInstall))
	n, err := f.Uncommitted(t.Context())
	must(t, err)
	equal(t, n, 0)
	f.host(dailyGit)
	f.wantNoMarker()
}
