//go:build linux

package box

import (
	"box/box/internal/hint"
	"box/box/internal/screen"
)

// Screen returns an error, naming the rule, if a command line deletes, kills, or
// uses disks, privileges, the network or eval. It guards against accidents, and
// is no boundary: the box is.
func Screen(args []string) error {
	if err := screen.Check(args); err != nil {
		return hint.Errorf("run it without --screen if you mean it", "nothing was run: %w", err)
	}
	return nil
}
