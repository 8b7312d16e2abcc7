//go:build linux

package lifecycle

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/build"
	"box/box/internal/disk"
	"box/box/internal/egress"
	"box/box/internal/engine"
	"box/box/internal/guest"
	"box/box/internal/paths"
	"box/box/internal/report"
	"box/box/internal/settings"
	"box/box/internal/store"
)

// open opens a session that lasts until the test ends, unless it is closed first.
func open(t *testing.T, m *boxtest.Machine, o Options) (*Session, error) {
	t.Helper()
	s, err := Open(m.Ctx, o)
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { _ = s.Close() })
	return s, s.SetUp(m.Ctx)
}

func mustOpen(t *testing.T, m *boxtest.Machine, in settings.Input) *Session {
	t.Helper()
	s, err := open(t, m, Options{Input: in})
	boxtest.Must(t, err)
	return s
}

// visit opens a box and closes it, and returns what box said.
func visit(t *testing.T, m *boxtest.Machine, in settings.Input) (said string) {
	t.Helper()
	in.Reporter = boxtest.Listen(&said)
	boxtest.Must(t, mustOpen(t, m, in).Close())
	return said
}

func shell(t *testing.T, s *Session, script string) {
	t.Helper()
	var output strings.Builder
	result, err := s.Run(t.Context(), Command{Guest: guest.Command{Args: []string{"sh", "-ec", script}, Stdout: &output}})
	if err != nil || result.Status != 0 {
		t.Fatalf("%s: %+v, %v\n%s", script, result, err, &output)
	}
}

func TestWhatRestartsAnIdleBox(t *testing.T) {
	m := boxtest.NewMachine(t)
	m.Commit(t)
	hide := settings.Settings{Hide: []string{"*.key"}}
	for _, tt := range []struct {
		name            string
		before          func()
		flags           settings.Settings
		creates, starts int
	}{
		{name: "a new box", creates: 2, starts: 2},
		{name: "nothing"},
		{name: "a host", flags: settings.Settings{Domains: []string{"a.test"}, Upload: 100}},
		{name: "a reboot", before: m.Engine.Crash, starts: 2},
		{name: "box build", before: func() { boxtest.Must(t, build.NextGeneration(m.Host)) }, starts: 2},
		{name: "a limit", flags: settings.Settings{Pids: 100}, creates: 1, starts: 2},
		{name: "a pattern", flags: hide, creates: 1, starts: 2},
		{name: "a file that it doesn't match", before: func() { boxtest.Write(t, "a.txt", "") }, flags: hide},
		{name: "a file that it matches", before: func() { boxtest.Write(t, "a.key", "") }, flags: hide, creates: 1, starts: 2},
	} {
		if tt.before != nil {
			tt.before()
		}
		creates, starts := m.Engine.Count("create box-"), m.Engine.Count("start box-")
		visit(t, m, settings.Input{Flags: tt.flags})
		if creates, starts = m.Engine.Count("create box-")-creates, m.Engine.Count("start box-")-starts; creates != tt.creates || starts != tt.starts {
			t.Errorf("%s: %d containers were created and %d started, want %d and %d", tt.name, creates, starts, tt.creates, tt.starts)
		}
		if got := egress.ReadAllowlist(store.Box{Host: m.Host, Name: "shop-1"}).Covers("a.test"); got != (tt.flags.Domains != nil) {
			t.Errorf("%s: a.test is allowed: %v", tt.name, got)
		}
	}
}

func TestJoiningNeedsNoEngineButTheSameProject(t *testing.T) {
	m := boxtest.NewMachine(t)
	m.Commit(t)
	first := mustOpen(t, m, settings.Input{})
	calls := m.Engine.Count("connect")
	if second := mustOpen(t, m, settings.Input{}); second.Box.Name != first.Box.Name || m.Engine.Count("connect") != calls {
		t.Errorf("the second client got %s, and called an engine %d times", second.Box.Name, m.Engine.Count("connect")-calls)
	}
	boxtest.Must(t, os.Rename(".git", m.Host.Home+"/old.git"))
	m.Commit(t)
	_, err := open(t, m, Options{})
	if boxtest.WantHint(t, err, "lost its proxy or its project folder"); first.Box.Phase() != store.InUse {
		t.Error("the refusal ended the other clients")
	}
}

func TestKeptBoxStaysUpUntilStopped(t *testing.T) {
	m := boxtest.NewMachine(t)
	s := mustOpen(t, m, settings.Input{})
	boxtest.Must(t, errors.Join(s.Keep(m.Ctx), s.Close()))
	if err := s.Keep(m.Ctx); !errors.Is(err, ErrClosed) || s.Box.Phase() != store.Up || !disk.Exists(".git") {
		t.Errorf("after Close: %v, in phase %d; the mount point is there: %v", err, s.Box.Phase(), disk.Exists(".git"))
	}
	other := mustOpen(t, m, settings.Input{})
	boxtest.Must(t, Stop(m.Ctx, s.Box, report.Reporter{}))
	other.Wait()
	boxtest.Must(t, other.Close())
	if s.Box.Phase() != store.Stopped || disk.Exists(".git") {
		t.Errorf("after Stop: phase %d; the mount point is there: %v", s.Box.Phase(), disk.Exists(".git"))
	}
}

func TestBadInputCreatesNothing(t *testing.T) {
	m := boxtest.NewMachine(t)
	for want, o := range map[string]Options{
		"is not set":       {Env: []string{"UNSET"}},
		"invalid box name": {Input: settings.Input{Name: "a/b"}},
		"your home folder": {Input: settings.Input{Dir: m.Host.Home}},
		"can't mount":      {Input: settings.Input{Flags: settings.Settings{Mounts: []string{"missing"}}}},
		"no route named":   {UseRoutes: []string{"api"}},
		"box's own":        {HostPorts: []uint16{paths.ProxyPort}},
	} {
		_, err := open(t, m, o)
		if boxtest.WantHint(t, err, want); len(store.All(m.Host))+m.Engine.Count("") > 0 {
			t.Fatalf("%s: there are %d boxes, and the engine got %q", want, len(store.All(m.Host)), m.Engine.Calls)
		}
	}
}

func TestMountInAWorktreeIsNotItsWork(t *testing.T) {
	m := boxtest.NewMachine(t)
	m.Commit(t)
	boxtest.Write(t, "data/set", "")
	s := mustOpen(t, m, settings.Input{Worktree: true, Flags: settings.Settings{Mounts: []string{"data"}}})
	if !disk.Exists(s.Files + "/data") {
		t.Error("the worktree has no mount point")
	}
	boxtest.Must(t, errors.Join(s.Close(), Remove(m.Ctx, s.Box, false, report.Reporter{})))
}

func TestNestedRepositoryIsSealed(t *testing.T) {
	m := boxtest.NewMachine(t)
	m.Commit(t)
	m.Git(t, "init", "--quiet", "vendor")
	s := mustOpen(t, m, settings.Input{})
	sealed := engine.Mount{Source: m.Project + "/vendor/.git", Target: m.Project + "/vendor/.git"}
	if mounts := m.Engine.Specs[s.Running.Containers[0]].Mounts; !slices.Contains(mounts, sealed) {
		t.Errorf("the box has the mounts %v", mounts)
	}
	boxtest.Must(t, errors.Join(s.Keep(m.Ctx), s.Close()))
	boxtest.Must(t, os.Rename("vendor/.git", m.Host.Home+"/old.git"))
	m.Git(t, "init", "--quiet", "vendor")
	if said := visit(t, m, settings.Input{}); !strings.Contains(said, "your git obeys "+sealed.Source+", which is new or was replaced") {
		t.Errorf("box said %q", said)
	}
}
