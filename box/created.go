//go:build linux

package box

import (
	"context"
	"path/filepath"
	"slices"

	"box/box/internal/disk"
)

// created is how far a box has come with its create-time commands.
type created struct {
	// Key stands for the commands and their image. Done of them have succeeded.
	Key  string
	Done int
	// Container may hold what they wrote outside its Targets, so they are due
	// again in any other. It is empty once it is known to hold nothing.
	Container string
	Targets   []string
}

func (s state) createdPath() string { return filepath.Join(s.file(setupFolder), createdFile) }

func (s state) loadCreated() (c created) {
	if readJSON(s.createdPath(), &c) != nil || c.Done < 0 {
		return created{}
	}
	return c
}

func (s state) saveCreated(c created) error {
	return writeJSON(s.createdPath(), c, disk.ReplaceDurably)
}

// carrySetupOver spares the next container the create-time commands, if nothing
// is lost with this one: most write only to the project and the home.
func (l *launch) carrySetupOver(ctx context.Context, container string) {
	c := l.loadCreated()
	if c.Container != container {
		return
	}
	changed, err := l.engine.Changes(ctx, container)
	if err == nil && !slices.ContainsFunc(changed, c.wouldLose) {
		c.Container, c.Targets = "", nil
		_ = l.saveCreated(c) // at worst they run again
	}
}

// wouldLose is false for what an engine makes itself: mount points and their parents.
func (c created) wouldLose(path string) bool {
	return !slices.ContainsFunc(append([]string{"/run", "/etc/mtab"}, c.Targets...), func(target string) bool {
		return disk.Within(path, target) || disk.Within(target, path)
	})
}
