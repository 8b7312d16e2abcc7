//go:build linux

package runtime

import (
	"os"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/engine"
	"box/box/internal/guest"
	"box/worktree/hint"
)

func TestCgroupsThatWorkedAreNotDropped(t *testing.T) {
	h, _ := boxtest.NewHost(t)
	info := engine.Info{Name: engine.Podman, Rootless: true}
	fault := hint.Errorf(StartHint, "crun: can't make the cgroup")
	boxtest.Must(t, UnlessCgroupsAreMissing(h, info, fault))
	boxtest.WantHint(t, UnlessCgroupsAreMissing(h, info, hint.Errorf(StartHint, "no such mount")), StartHint)

	MarkStarted(h, info, guest.Enforcement{Memory: true})
	_, mark, found := strings.Cut(hint.Of(UnlessCgroupsAreMissing(h, info, fault)), "delete ")
	if !found {
		t.Fatal("limits that have worked were dropped, or the hint names no way on")
	}
	boxtest.Must(t, os.Remove(mark))
	boxtest.Must(t, UnlessCgroupsAreMissing(h, info, fault))
}

func TestProbe(t *testing.T) {
	for _, fails := range []string{"", "import", "create", "start", "wait", "status"} {
		m := boxtest.NewMachine(t)
		e := failing(engine.Podman, fails, errBroken)
		if fails == "status" {
			e.Status = 1
		}
		err := Probe(m.Ctx, m.Host, e)
		if works := fails == ""; IsEngineError(err) == works || hasWorked(m.Host, e.Name) != works || len(e.Specs) > 0 {
			t.Errorf("if %q fails: %v; it is marked as working: %v; containers: %d", fails, err, hasWorked(m.Host, e.Name), len(e.Specs))
		}
	}
}
