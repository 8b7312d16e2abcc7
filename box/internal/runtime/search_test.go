//go:build linux

package runtime

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"testing/synctest"

	"box/box/internal/boxtest"
	"box/box/internal/engine"
	"box/box/internal/report"
	"box/box/internal/store"
)

var errBroken = errors.New("broken")

func failing(name, call string, err error) *boxtest.Engine {
	e := boxtest.NewEngine(name)
	e.Fail = func(c, _ string) error {
		if c == call {
			return err
		}
		return nil
	}
	return e
}

func TestOnBestEngine(t *testing.T) {
	for name, tt := range map[string]struct {
		podman        error
		worked        bool
		docker        bool
		chosen        string
		want, problem string
		tries         int
	}{
		"works":                {docker: true, want: "podman", tries: 1},
		"never set up":         {podman: errBroken, docker: true, want: "docker", tries: 3},
		"not allowed":          {podman: fs.ErrPermission, want: "bwrap", tries: 1},
		"has worked before":    {podman: errBroken, worked: true, docker: true, problem: "podman can't start", tries: 3},
		"crashed":              {podman: engine.ErrLost, docker: true, problem: "podman can't start", tries: 3},
		"chosen, and broken":   {podman: errBroken, docker: true, chosen: "podman", problem: "podman can't start", tries: 3},
		"chosen, and not here": {chosen: "docker", problem: "docker is not installed"},
	} {
		h, _ := boxtest.NewHost(t)
		engines := []*boxtest.Engine{failing("podman", "connect", tt.podman), boxtest.NewEngine("bwrap")}
		if tt.docker {
			engines = append(engines, boxtest.NewEngine("docker"))
		}
		if tt.worked {
			markWorking(h, "podman")
		}
		synctest.Test(t, func(t *testing.T) {
			var got string
			l := &store.LockedBox{Box: store.Box{Host: h}, Record: &store.Record{}}
			err := OnBestEngine(boxtest.Install(t.Context(), engines...), l, tt.chosen, report.Reporter{}, func(e engine.Engine) error {
				got = e.Info().Name
				return nil
			})
			if tt.problem != "" {
				boxtest.WantHint(t, err, tt.problem)
			}
			if tries := engines[0].Count("connect"); got != tt.want || tries != tt.tries {
				t.Errorf("%s: used %q after %d tries of podman (%v), want %q after %d", name, got, tries, err, tt.want, tt.tries)
			}
		})
	}
}

func TestFallbackIsRememberedAndToldOnce(t *testing.T) {
	h, _ := boxtest.NewHost(t)
	podman := failing("podman", "connect", fs.ErrPermission)
	ctx := boxtest.Install(t.Context(), podman, boxtest.NewEngine("bwrap"))
	l := &store.LockedBox{Box: store.Box{Host: h}, Record: &store.Record{}}
	var said string
	start := func(wantTries int) {
		t.Helper()
		boxtest.Must(t, OnBestEngine(ctx, l, "", boxtest.Listen(&said), func(engine.Engine) error { return nil }))
		if got := podman.Count("connect"); got != wantTries || strings.Count(said, fellBack) != 1 {
			t.Errorf("podman was tried %d times, want %d; box said %q", got, wantTries, said)
		}
	}
	start(1)
	start(1)
	ForgetFaults(h)
	start(2)
}
