//go:build linux

package boxtest

import (
	"os"

	"box/box/internal/self"
)

// A test that keeps a box up starts its own binary as the keeper. That process must not
// run the tests again.
func init() {
	if len(os.Args) > 1 && self.Role(os.Args[1]) == self.Keeper {
		os.Exit(0)
	}
}
