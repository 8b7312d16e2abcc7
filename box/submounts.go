//go:build linux

package box

import (
	"os"
	"slices"
	"strings"

	"box/box/internal/disk"
	"box/box/internal/engine"
)

func hostMountPoints() (points []string) {
	table, _ := os.ReadFile("/proc/self/mountinfo")
	unescape := strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`)
	for line := range strings.Lines(string(table)) {
		if fields := strings.Fields(line); len(fields) > 5 && strings.HasPrefix(fields[5], "rw") {
			points = append(points, unescape.Replace(fields[4]))
		}
	}
	return points
}

// sealSubmounts adds a read-only mount for each file system below a read-only
// one. Engines bring those along as they are, which is often writable.
func sealSubmounts(mounts []engine.Mount, points []string) []engine.Mount {
	all := slices.Clone(mounts)
	for _, m := range mounts {
		for _, point := range points {
			if m.Writable || !disk.Within(point, m.Source) {
				continue
			}
			target := m.Target + point[len(m.Source):]
			covered := slices.ContainsFunc(mounts, func(other engine.Mount) bool {
				return disk.Within(target, other.Target) && (len(other.Target) > len(m.Target) || other.Target == target)
			})
			if !covered && disk.Identity(point) != "" {
				all = append(all, engine.Mount{Source: point, Target: target})
			}
		}
	}
	return lastPerTarget(all)
}
