//go:build linux

package model

import (
	"os"
	"path/filepath"
	"syscall"
)

// freeze takes the lock of every box, so that no busy one exchanges git's state with the
// host until thaw is called. No box command can start or end meanwhile. Calls may nest.
func (w *world) freeze() (thaw func()) {
	if w.frozen {
		return func() {}
	}
	w.frozen = true
	var held []*os.File
	folders, _ := filepath.Glob(filepath.Join(w.state, "[pw]*"))
	for _, folder := range folders {
		if f, err := os.Open(folder); err == nil {
			held = append(held, f)
			for syscall.Flock(int(f.Fd()), syscall.LOCK_EX) == syscall.EINTR {
				continue
			}
		}
	}
	return func() {
		w.frozen = false
		for _, f := range held {
			_ = syscall.Flock(int(f.Fd()), syscall.LOCK_UN) // a child that is starting has a copy of f
			f.Close()
		}
	}
}
