//go:build linux

package lifecycle

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"box/box/internal/boxtest"
	"box/box/internal/disk"
	"box/box/internal/removed"
	"box/box/internal/report"
	"box/box/internal/settings"
	"box/box/internal/store"
)

func TestRemoveKeepsABoxWithWork(t *testing.T) {
	const commit = "echo a >file; git add file; git commit -qm mine"
	for name, tt := range map[string]struct {
		worktree bool
		script   string
		after    func(*boxtest.Machine, store.Box) error
		kept     string
		// branch and staged are what the project has after a removal without force.
		branch, staged string
	}{
		"nothing":           {worktree: true, script: "true"},
		"a commit":          {worktree: true, script: commit, branch: "box/a"},
		"a file":            {worktree: true, script: "echo a >file", kept: "box merge a"},
		"a file in place":   {script: "echo a >file"},
		"staged in place":   {script: "echo a >file; git add file; rm file", staged: "file"},
		"a merge under way": {worktree: true, script: "git checkout -qb side; " + commit + "; git checkout -q -; git merge -q --no-ff --no-commit side", kept: "in the middle of a merge"},
		"a lost project": {
			worktree: true, script: commit, kept: "move the project back",
			after: func(m *boxtest.Machine, _ store.Box) error { return os.Rename(m.Project, m.Project+"-moved") },
		},
		"a damaged record": {
			script: "true", kept: "is damaged",
			after: func(_ *boxtest.Machine, b store.Box) error { return os.Truncate(b.File(store.RecordFile), 1) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			m := boxtest.NewMachine(t)
			m.Commit(t)
			s := mustOpen(t, m, settings.Input{Name: "a", Worktree: tt.worktree})
			shell(t, s, tt.script)
			boxtest.Must(t, s.Close())
			if tt.after != nil {
				boxtest.Must(t, tt.after(m, s.Box))
			}
			err := Remove(m.Ctx, s.Box, false, report.Reporter{})
			if tt.kept != "" {
				if boxtest.WantHint(t, err, tt.kept); !errors.Is(err, ErrHasWork) || !s.Box.Exists() {
					t.Fatalf("got %v; the box exists: %v", err, s.Box.Exists())
				}
				err = Remove(m.Ctx, s.Box, true, report.Reporter{})
				if _, ok := removed.Find(m.Host.StateDir, "a"); !ok {
					t.Error("force kept nothing of the work")
				}
			} else if got := m.Git(t, "for-each-ref", "--format=%(refname:short)", "refs/heads/box"); got != tt.branch {
				t.Errorf("the project has the branches %q", got)
			} else if got := m.Git(t, "diff", "--cached", "--name-only"); got != tt.staged {
				t.Errorf("the project has staged %q", got)
			}
			if err != nil || s.Box.Exists() || len(m.Engine.Specs) > 0 {
				t.Errorf("got %v; the box exists: %v; containers: %d", err, s.Box.Exists(), len(m.Engine.Specs))
			}
		})
	}
}

func TestCloseRemovesOnlyAnUnusedBox(t *testing.T) {
	m := boxtest.NewMachine(t)
	if visit(t, m, settings.Input{Remove: true}); len(store.All(m.Host))+len(removed.List(m.Host.StateDir)) > 0 || disk.Exists(".git") {
		t.Error("the box left something behind")
	}
	first := mustOpen(t, m, settings.Input{Name: "a", Remove: true})
	mustOpen(t, m, settings.Input{Name: "a"})
	boxtest.WantHint(t, first.Close(), "still in use")
}

func TestRestore(t *testing.T) {
	m := boxtest.NewMachine(t)
	m.Commit(t)
	restore := func(idOrName string) (string, error) { return Restore(m.Ctx, m.Host, idOrName, report.Reporter{}) }
	_, err := restore("a")
	boxtest.WantHint(t, err, "no such box")

	s := mustOpen(t, m, settings.Input{Name: "a", Worktree: true})
	shell(t, s, "git commit -qm mine --allow-empty; echo a >loose; echo a >~/tool")
	_, err = restore("a")
	boxtest.WantHint(t, err, "box stop a")
	var said string
	boxtest.Must(t, errors.Join(Remove(m.Ctx, s.Box, true, boxtest.Listen(&said)), s.Close()))
	if !strings.Contains(said, "stays on box/a") || !strings.Contains(said, "box restore a@1") {
		t.Errorf("box said %q", said)
	}
	_, err = open(t, m, Options{Input: settings.Input{Name: "a", Worktree: true}})
	boxtest.WantHint(t, err, "box restore a@1; or go on from it under another name with: box run --from box/a")

	m.Git(t, "branch", "-m", "box/a", "old")
	visit(t, m, settings.Input{Name: "a"})
	if name, err := restore("a@1"); name != "a-2" || err != nil {
		t.Fatalf("the box came back as %q, %v", name, err)
	}
	shell(t, mustOpen(t, m, settings.Input{Name: "a-2"}), `test -f loose; test ! -e ~/tool; test "$(git log -1 --format=%s)" = mine`)
}

func TestRemoveLeftovers(t *testing.T) {
	m := boxtest.NewMachine(t)
	boxtest.Must(t, RemoveLeftovers(m.Ctx, m.Host)) // there is no state folder yet
	for _, name := range []string{"a", ".new", ".build-dead", ".build-live", ".removed-a", ".kept-a@1", ".kept-a@2", ".bwrap"} {
		boxtest.Must(t, store.Box{Host: m.Host, Name: name}.MakeFolders())
	}
	longAgo := time.Now().Add(-removed.Lifetime - time.Hour)
	client, err := store.Box{Host: m.Host, Name: ".build-live"}.AddClient()
	boxtest.Must(t, errors.Join(err, os.Chtimes(m.Host.StateDir+"/.kept-a@1", longAgo, longAgo)))
	defer client.Close()
	boxtest.Must(t, RemoveLeftovers(m.Ctx, m.Host))
	if left, _ := fs.Glob(os.DirFS(m.Host.StateDir), "*"); !slices.Equal(left, []string{".build-live", ".bwrap", ".kept-a@2", "a"}) {
		t.Errorf("%q are left", left)
	}
}
