//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
)

// paused BOX [COUNT] waits until a command in that box has reached
//
//	mkfifo ~/pause && cat ~/pause
//
// The command stays there until resume. BOX may be a glob, and COUNT says how many boxes to wait for.
func (s *script) paused(ts *testscript.TestScript, _ bool, args []string) {
	missing := number(ts, append(args, "1")[1])
	ts.Check(poll(func() error {
		pipes, _ := filepath.Glob(filepath.Join(s.stateDir, args[0], "home", "pause"))
		for _, path := range pipes {
			// This fails until cat has the pipe open.
			if pipe, err := os.OpenFile(path, os.O_WRONLY|syscall.O_NONBLOCK, 0); err == nil {
				s.pauses = append(s.pauses, pipe)
				ts.Check(os.Remove(path)) // so that the box can pause again
				missing--
			}
		}
		if missing > 0 {
			return fmt.Errorf("still waiting for %d to pause", missing)
		}
		return nil
	}))
}

// resume lets every paused command go on.
func (s *script) resume(*testscript.TestScript, bool, []string) {
	for _, pipe := range s.pauses {
		_ = pipe.Close() // cat then reads the end of the pipe
	}
	s.pauses = nil
}
