//go:build linux

package box

import (
	"os"
	"strings"
	"testing"

	"box/box/internal/engine"
)

func TestCgroupsThatWorkedAreNotDropped(t *testing.T) {
	h, _ := newTestHost(t)
	info := engine.Info{Name: engine.Podman, Rootless: true}
	fault := problem(startHint, "crun: can't make the cgroup")
	must(t, h.unlessCgroupsAreMissing(info, fault))
	wantProblem(t, h.unlessCgroupsAreMissing(info, problem(startHint, "no such mount")), startHint)

	h.markWorking(cgroupMark(info))
	_, mark, found := strings.Cut(Hint(h.unlessCgroupsAreMissing(info, fault)), "delete ")
	if !found {
		t.Fatal("limits that have worked were dropped, or the hint names no way on")
	}
	must(t, os.Remove(mark))
	must(t, h.unlessCgroupsAreMissing(info, fault))
}
