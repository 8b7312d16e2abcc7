//go:build linux

package worktree

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"
)

// aroundCheckOut replaces the merge's git checkout step with script, which runs in the
// project. The script can run the real command with "$@".
func (f *fixture) aroundCheckOut(script string) {
	git, _ := exec.LookPath("git")
	wrapper := f.home + "/git"
	text := fmt.Sprintf("#!/bin/sh\nset -- %s \"$@\"\n[ \"$2 $3\" = 'read-tree -u' ] || exec \"$@\"\n"+
		"PATH=%s\nusers() { env -i HOME=%s %[1]s \"$@\"; }\n%[4]s\n", git, os.Getenv("PATH"), f.home, script)
	must(f.t, os.WriteFile(wrapper, []byte(text), 0o700)) //nolint:gosec // It is a program.
	f.Git = func() (string, error) { return wrapper, nil }
}

func TestFailedMergeLeavesTheProject(t *testing.T) {
	const view = "git status -s; find . -name .git -prune -o -printf '%p %y %m %l\n' | sort; grep -r --exclude-dir=.git '' . | sort"
	f := newWorktree(t, "repo; mkdir folder; commit folder/file; commit file; commit tool; ln -s one link; git add link; git commit -qm link")
	f.run("echo box >one; git rm -qr two folder file; mkdir -p file new/deep; echo x >file/x; echo long text >new/deep/x; echo x >folder\n" +
		"chmod +x tool; ln -sf tool link; git add -A; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module; git commit -qm box")
	before, git := f.host("touch staged untracked; git add staged; "+view), f.Git
	for _, tt := range []struct {
		name, script, after string
		race                bool
	}{
		{"the user's commit ends", `"$@"; users update-ref HEAD $(users commit-tree -m mine -p HEAD HEAD^{tree})`, `test "$(subjects -1)" = mine`, true},
		{"the user makes a branch", `"$@"; users branch side; echo 'ref: refs/heads/side' >.git/HEAD`, "git switch -q main", true},
		{"git stops halfway", `"$@"; rm one folder; printf long >new/deep/x; exit 1`, "", false},
		{"the user edits before git starts", `echo mine >one; exec "$@"`, "grep -q mine one; git restore one", false},
		{"the user edits the merged file", `"$@"; echo mine >one; exit 1`, "grep -q mine one; git restore one", false},
	} {
		f.aroundCheckOut(tt.script)
		_, err := f.Merge(t.Context())
		if _, race := errors.AsType[*RaceError](err); err == nil || race != tt.race {
			t.Errorf("%s: Merge = %v", tt.name, err)
		}
		if got := f.host(tt.after + "\n" + view); got != before {
			t.Fatalf("%s: after %v the project is\n%s\nbut was\n%s", tt.name, err, got, before)
		}
	}
	f.Git = git
	f.merge(1)
}

// The boxes share no state folder, and the last works on the project's own files.
func TestMergesAndALandingAtOnce(t *testing.T) {
	f := newBox(t, "repo")
	boxes := make([]fixture, 4)
	for i := range boxes {
		b := &boxes[i]
		*b = *f
		git, _ := f.Git()
		b.Name, b.Dir, b.Worktree, b.Git = fmt.Sprint("w", i), fmt.Sprint(f.Dir, i), true, func() (string, error) { return git, nil }
		must(t, b.AddWorktree(t.Context(), ""))
		b.run("commit " + b.Name)
	}
	f.mounted("commit here")
	var wg sync.WaitGroup
	errs := make([]error, len(boxes))
	for i, b := range boxes {
		wg.Go(func() { _, errs[i] = b.Merge(t.Context()) })
	}
	f.collect()
	wg.Wait()
	must(t, errors.Join(errs...))
	_, err := f.Merge(t.Context()) // unless it landed first
	must(t, err)
	equal(t, f.host("git status -s; git ls-tree --name-only HEAD | xargs"), "here one two w0 w1 w2 w3")
}
