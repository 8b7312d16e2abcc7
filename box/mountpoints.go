//go:build linux

package box

import (
	"errors"
	"os"
	"strings"

	"box/box/internal/sidecar"
	"box/worktree/standin"
)

// mountPointsFile lists the mount points that box has made in a worktree.
const mountPointsFile = "mountpoints.json"

// mountPoints lists the user's mounts within a worktree. In place, such a mount shows a file on itself.
func (p *plan) mountPoints() (points []standin.Point) {
	for _, m := range p.mounts {
		rel, ok := strings.CutPrefix(m.Target, p.project+"/")
		if info, err := os.Stat(m.Source); err == nil && ok && p.files != p.project {
			points = append(points, standin.Point{Path: rel, Folder: info.IsDir()})
		}
	}
	return points
}

// makeMountPoints gets ahead of the engine, whose mount points would look like the box's work.
func (c *claim) makeMountPoints(p *plan) error {
	if !c.rec.Worktree || c.isUp() {
		return nil
	}
	err := standin.Update(p.files, c.file(mountPointsFile), p.mountPoints())
	switch {
	case errors.Is(err, standin.ErrInTheWay):
		return problem("leave out the mount, or move that path in the box", "can't mount into the worktree: its %w", err)
	case err != nil:
		return problem("leave out the mount", "can't mount into the worktree: %w", err)
	}
	return nil
}

// isUp reports whether the box was told to stay up, and has. Its mounts can't change then.
func (s state) isUp() bool {
	r := s.running()
	return r != nil && r.Kept && sidecar.Running(s.file(socketsFolder))
}
