//go:build linux

package runtime

import (
	"strings"
	"time"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/guest"
	"box/box/internal/host"
	"box/worktree/hint"
)

// These marks record what has worked on this machine: an engine, or its cgroup
// limits. A later failure of either is then an error, and no reason to weaken a box.

func workedFile(h *host.Host, name string) string { return h.CachePath("worked", name) }

func hasWorked(h *host.Host, name string) bool { return disk.Version(workedFile(h, name)) != "" }

func markWorking(h *host.Host, name string) {
	if !hasWorked(h, name) {
		disk.WriteCache(workedFile(h, name), time.Now())
	}
}

func cgroupMark(info engine.Info) string { return info.Name + "-cgroup" }

// MarkStarted records that an engine has started a box, and whether it enforced the memory limit.
func MarkStarted(h *host.Host, info engine.Info, enforced guest.Enforcement) {
	markWorking(h, info.Name)
	if enforced.Memory {
		markWorking(h, cgroupMark(info))
	}
}

// UnlessCgroupsAreMissing takes the error of a failed start. It returns nil if the cause
// is cgroup limits that have never worked here, so that the box may start without them.
func UnlessCgroupsAreMissing(h *host.Host, info engine.Info, err error) error {
	switch {
	case !info.Rootless || !strings.Contains(err.Error(), "cgroup"):
		return err
	case hasWorked(h, cgroupMark(info)):
		return hint.With(err, "cgroup limits have worked here, and may need a login session, which su and cron lack; to accept rlimits instead, delete "+workedFile(h, cgroupMark(info)))
	}
	return nil
}
