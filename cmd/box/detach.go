//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

// To detach, box runs its own command line again. The child stays in the foreground as long as it
// might ask a question or fail to start. It then leaves the terminal and writes to a pipe, which
// tells the parent to exit.
const (
	detachVariable = "__BOX_DETACHING"
	detachPipe     = 3
)

// A detachment is the child's side of detaching.
type detachment struct{ parent *os.File }

// detach returns a detachment in the child. In the parent it returns nil, once the child has
// detached or failed.
func detach(signals *signalRouter) (*detachment, error) {
	if os.Getenv(detachVariable) == "" {
		return nil, awaitChild(signals)
	}
	syscall.CloseOnExec(detachPipe)
	return &detachment{os.NewFile(detachPipe, "parent")}, os.Unsetenv(detachVariable)
}

func awaitChild(signals *signalRouter) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	left, theirs, err := os.Pipe()
	if err != nil {
		return err
	}
	defer left.Close()
	child := exec.Command(self, os.Args[1:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	child.Env, child.ExtraFiles = append(os.Environ(), detachVariable+"=1"), []*os.File{theirs}
	caught, stop := signals.forward()
	defer stop()
	if err := errors.Join(child.Start(), theirs.Close()); err != nil {
		return err
	}
	go func() {
		for sig := range caught {
			_ = child.Process.Signal(sig)
		}
	}()
	if n, _ := left.Read(make([]byte, 1)); n > 0 {
		return nil
	}
	_ = child.Wait()
	if status := child.ProcessState.ExitCode(); status >= 0 {
		return exitStatus(status)
	}
	return fmt.Errorf("the background process ended: %s", child.ProcessState)
}

// leave detaches from the terminal and the caller's pipes, and tells the parent to exit.
func (d *detachment) leave() error {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer null.Close()
	if _, err := unix.Setsid(); err != nil {
		return err
	}
	for _, fd := range []int{unix.Stdin, unix.Stdout, unix.Stderr} {
		if err := unix.Dup3(int(null.Fd()), fd, 0); err != nil {
			return err
		}
	}
	_, _ = d.parent.Write([]byte{0}) // a failure means that the parent is already gone
	return d.parent.Close()
}
