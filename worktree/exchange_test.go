//go:build linux

package worktree

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"box/worktree/internal/gitfile"
	"box/worktree/internal/gitsync"
	"box/worktree/internal/record"
	"box/worktree/internal/untrusted"
)

// busy runs script in a box that was started earlier, so without a Sync.
func (f *fixture) busy(script string) string {
	f.t.Helper()
	return f.shell("cd "+f.Files()+"\n"+script, f.asBox()...)
}

func (f *fixture) asBox() []string {
	return []string{"env", "GIT_DIR=" + f.dir().GitDir(), "GIT_WORK_TREE=" + f.Files(), "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + f.Project + "/.git/objects"}
}

func (f *fixture) exchange() Exchanged {
	f.t.Helper()
	done, err := f.Exchange(f.t.Context())
	must(f.t, err)
	return done
}

func TestExchange(t *testing.T) {
	const view = "git status --porcelain -b; subjects"
	f := newBox(t, "repo")
	f.sync()
	left := f.Position()
	f.host("git switch -qc topic; commit theirs")
	equal(t, f.exchange().Left, left)
	equal(t, f.busy(view), "## topic\ntheirs two one")

	f.busy("commit mine; git switch -q -")
	equal(t, f.exchange().Left, "")
	equal(t, f.host(view+"; subjects -1 topic"), "## main\ntwo one\nmine")

	// The box returns to a position that Collect has seen before.
	f.host("git switch -q topic")
	f.exchange()
	f.busy("git switch -q main")
	f.exchange()
	equal(t, f.host(view), "## main\ntwo one")
	equal(t, f.collect(), "your checkout followed the box to main")
	equal(t, f.collect(), "")
}

func TestExchangeWithAWorktree(t *testing.T) {
	f := newWorktree(t, "repo")
	f.sync()
	f.host("commit theirs")
	f.busy("commit mine")
	f.exchange()
	equal(t, f.busy("subjects -1 main")+f.host("subjects -1 box/b; git branch --show-current"), "theirsmine\nmain")
}

func TestOutdatedNewsIsDropped(t *testing.T) {
	f := newBox(t, "repo")
	f.sync()
	f.busy("echo x >one; git stash -q")
	f.exchange()
	contains(t, f.host("git for-each-ref refs/box"), "stash")
	f.busy("git stash pop -q; commit a")
	f.exchange()
	f.busy("git switch -qc box/unfollowed; commit b")
	f.exchange()
	equal(t, f.host("subjects -1 box/b"), "b")
	f.busy("git branch -m followed")
	f.exchange()
	equal(t, f.collect(), "your checkout followed the box to followed")
}

func TestWatcher(t *testing.T) {
	f := newBox(t, "repo; git branch a/b")
	f.sync()
	var w Watcher
	settle := func() {
		t.Helper()
		for rounds := 0; w.Changed(); rounds++ {
			if rounds > 3 {
				t.Fatal("the watcher never rests")
			}
			time.Sleep(2 * record.ClockTick)
			_, _ = w.Exchange(t.Context(), f.Private)
		}
	}
	for _, change := range []struct{ host, box string }{
		{host: "commit a"}, {host: "git switch -qc new/x"}, {host: "git update-ref refs/heads/new/x HEAD~"}, {host: "git rm -q one"},
		{host: "git update-ref -d refs/box/b/pin"}, {host: "git rev-parse HEAD >.git/MERGE_HEAD"}, {host: "rm .git/MERGE_HEAD"},
		{box: "commit b"}, {box: "git switch -qc y"}, {box: "git branch a/c"},
		{box: `echo broken >"$GIT_DIR/HEAD"`}, {box: `echo ref: refs/heads/y >"$GIT_DIR/HEAD"`},
	} {
		settle()
		f.busy("touch file; git log || :; git diff || :")
		f.host("git log; git update-ref refs/box/other$$/pin HEAD")
		equal(t, w.Changed(), false)
		f.host(change.host)
		if f.busy(change.box); !w.Changed() {
			t.Errorf("missed %v", change)
		}
	}
}

func TestExchangeLeavesTheBoxsGitAlone(t *testing.T) {
	const view = "git status --porcelain -b; subjects -1"
	for _, script := range []string{"! git merge other", "! git rebase other", "echo s >one; git stash -q; git checkout -q other -- one; git commit -qm x; ! git stash pop"} {
		f := newBox(t, diverged)
		f.sync()
		before := f.busy("{ " + script + "; } >&2; " + view)
		f.exchange()
		f.host("touch x; git add x; rm x")
		f.exchange()
		equal(t, f.busy(view), before)
	}
}

func TestLiveSyncYieldsToTheBox(t *testing.T) {
	f := newBox(t, "repo")
	f.sync()
	box, err := untrusted.Open(f.dir().GitDir(), nil)
	must(t, err)
	defer box.Close()
	stamp := gitfile.StampOf(box)
	f.host("commit theirs")
	f.busy("touch late; git add late") // after Collect has looked
	_, err = gitsync.Live(t.Context(), f.dir(), stamp)
	equal(t, errors.Is(err, gitfile.ErrBusy), true)
	f.exchange()
	equal(t, f.busy("git status --porcelain; subjects -1"), "A  late\ntheirs")
}

func TestGitIsWriting(t *testing.T) {
	f := newBox(t, "repo")
	f.sync()
	for _, lock := range []string{f.Project + "/.git/index.lock", f.dir().GitDir() + "/index.lock"} {
		must(t, os.WriteFile(lock, nil, 0o600))
		equal(t, f.GitIsWriting(t.Context()), true)
		must(t, os.Remove(lock))
	}
	// A box process was killed while it held the box's index.
	f.host("cd ../state; echo locked by box >git/index.lock; ln lock held")
	equal(t, f.GitIsWriting(t.Context()), false)
}

func TestExchangeKeepsHiddenFilesHidden(t *testing.T) {
	f := newBox(t, "repo; touch .env")
	f.sync()
	must(t, f.Conceal(t.Context(), []string{"one", ".env"}))
	f.host("commit three; mkdir -p .git/info; echo other >>.git/info/exclude; echo masked >one")
	f.exchange()
	equal(t, f.busy("git status --porcelain; commit four"), "")
	f.exchange()
	equal(t, f.host("git ls-files -t one; subjects -2"), "H one\nfour three")
}

func TestExchangeMakesNoRepository(t *testing.T) {
	f := newBox(t, "repo")
	f.sync()
	f.busy(`rm -r "$GIT_DIR"/*; touch "$GIT_DIR/config"`)
	f.host("commit three")
	f.exchange()
	equal(t, f.host("ls ../state/git"), "config")
	equal(t, f.mounted("subjects -1"), "three")
}

// Both sides commit as fast as they can. Each commit that git reported must stay on a ref.
func TestExchangeRacesBothSides(t *testing.T) {
	f := newBox(t, "repo")
	f.sync()
	done := make(chan string)
	for side, wrapper := range map[string][]string{"host": nil, "box": f.asBox()} {
		go func() {
			done <- f.shell(fmt.Sprintf(`for i in $(seq 25); do git commit -qm %[1]s$i --allow-empty && echo %[1]s$i; sleep 0.0$((i %% 5)); done`, side), wrapper...)
		}()
	}
	var made []string
	for running := 2; running > 0; {
		select {
		case out := <-done:
			made, running = append(made, strings.Fields(out)...), running-1
		default:
			_, _ = f.Exchange(t.Context()) // it may lose a race
		}
	}
	f.exchange()
	f.wantCommits(0)
	equal(t, f.busy("git rev-parse main"), f.host("git rev-parse main"))
	f.discard()
	all, onMain := f.host("git fsck --no-dangling; subjects --all")+" ", f.host("subjects main")+" "
	for _, subject := range made {
		if contains(t, all, subject+" "); strings.HasPrefix(subject, "host") {
			contains(t, onMain, subject+" ")
		}
	}
}
