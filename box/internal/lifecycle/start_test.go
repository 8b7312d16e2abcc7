//go:build linux

package lifecycle

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/engine"
	"box/box/internal/self"
	"box/box/internal/settings"
	"box/box/internal/store"
)

// enterOn takes a new box as far as an engine in memory can, which is until its containers are started.
func enterOn(t *testing.T, e *boxtest.Engine, in settings.Input) (store.Box, error) {
	t.Helper()
	self.MarkInitialized()
	e.Local["mine"], e.Print = engine.Image{ID: "1"}, func(engine.Spec) string { return "{}" }
	in.Flags.Engine, in.Flags.Image = e.Name, "mine"
	t.Setenv("PATH", "") // no package tools to ask
	p, err := newPlan(t.Context(), Options{Input: in})
	boxtest.Must(t, err)
	s := &Session{plan: p, reporter: in.Reporter}
	err = s.enter(boxtest.Install(t.Context(), e))
	return s.Box, err
}

func TestFailedStartLeavesNoNewBox(t *testing.T) {
	_, project := boxtest.NewHost(t)
	boxtest.Write(t, project+"/.env", "KEY=made-up")
	e := boxtest.NewEngine("podman")
	var limits []int64
	e.Fail = func(call, id string) error {
		if call != "start" || !strings.HasPrefix(id, "box-shop-1#") {
			return nil
		}
		limits = append(limits, e.Specs[id].Limits.Pids)
		return errors.New("no cgroup for you")
	}
	var said string
	b, err := enterOn(t, e, settings.Input{Dir: project, Reporter: boxtest.Listen(&said)})
	boxtest.WantHint(t, err, "shop-1 did not start")
	if want := []int64{4096, 4096, 4096, 0}; !slices.Equal(limits, want) {
		t.Errorf("the tries had the process limits %v, want %v", limits, want)
	}
	if entries, _ := os.ReadDir(project); b.Exists() || len(e.Specs) > 0 || len(entries) != 1 {
		t.Errorf("the box exists: %v; containers: %d; files in the project: %v", b.Exists(), len(e.Specs), entries)
	}
	if !strings.Contains(said, "may be secrets: .env") {
		t.Errorf("box said %q", said)
	}
}

func TestFailedStartKeepsAnOldBoxsSettings(t *testing.T) {
	_, project := boxtest.NewHost(t)
	_, err := pick(t, settings.Input{Dir: project, Flags: settings.Settings{Pids: 100}})
	boxtest.Must(t, err)
	b, err := enterOn(t, boxtest.NewEngine("podman"), settings.Input{Dir: project, Flags: settings.Settings{Pids: 200, Hide: []string{"x"}}})
	boxtest.WantHint(t, err, "stopped as it started")
	if rec, err := b.Load(); err != nil || rec.Settings.Pids != 100 || b.Phase() != store.Stopped {
		t.Errorf("the record is %+v, %v", rec, err)
	}
}
