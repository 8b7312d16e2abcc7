//go:build linux

package sudo

import (
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// A terminal is a new one for the command, joined to the caller's. A terminal can control only one
// session, and the command is not in the caller's. Without one it would lack /dev/tty and job control.
type terminal struct {
	outer, inner *os.File
	// modes are the caller's, from before they were made raw.
	modes  *unix.Termios
	ended  atomic.Bool
	copied chan struct{}
}

// ownsTerminal reports whether sudo may take all keys from the caller's terminal. It may not in a
// pipeline, in the background, or if another program has made the terminal raw.
func ownsTerminal() bool {
	modes, err := unix.IoctlGetTermios(0, unix.TCGETS)
	foreground, _ := unix.IoctlGetInt(0, unix.TIOCGPGRP)
	return err == nil && modes.Lflag&unix.ISIG != 0 && term.IsTerminal(1) && foreground == syscall.Getpgrp()
}

func openTerminal() (t *terminal, err error) {
	t = &terminal{copied: make(chan struct{})}
	if t.modes, err = unix.IoctlGetTermios(0, unix.TCGETS); err != nil {
		return nil, err
	}
	if t.outer, t.inner, err = pty.Open(); err != nil {
		return nil, err
	}
	modes := *t.modes
	modes.Lflag &^= unix.EXTPROC // the guest may have set it, to watch the caller's terminal
	_ = unix.IoctlSetTermios(int(t.inner.Fd()), unix.TCSETS, &modes)
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, syscall.SIGWINCH)
	t.take()
	go func() {
		for range resized {
			_ = pty.InheritSize(os.Stdin, t.outer)
		}
	}()
	go func() { _, _ = io.Copy(t.outer, struct{ io.Reader }{os.Stdin}) }()
	go t.show()
	return t, nil
}

// files returns the command's standard files.
func (t *terminal) files() [3]int {
	fd := int(t.inner.Fd())
	if !term.IsTerminal(2) {
		return [3]int{fd, fd, 2}
	}
	return [3]int{fd, fd, fd}
}

// take makes the caller's terminal raw. If that fails, the terminal is gone and a hang-up follows.
func (t *terminal) take() {
	_, _ = term.MakeRaw(0)
	_ = pty.InheritSize(os.Stdin, t.outer)
}

func (t *terminal) giveBack() { _ = unix.IoctlSetTermios(0, unix.TCSETS, t.modes) }

// suspend stops the caller's job, as Ctrl-Z would have, and returns when that goes on.
func (t *terminal) suspend() {
	t.giveBack()
	raise(0, syscall.SIGTSTP)
	t.take()
}

// show copies the command's output. A process that the command left running may keep the terminal
// open, so after the end show copies only about as much as a terminal can hold.
func (t *terminal) show() {
	defer close(t.copied)
	const pollMilliseconds = 50
	buffer, outer := make([]byte, 32<<10), []unix.PollFd{{Fd: int32(t.outer.Fd()), Events: unix.POLLIN}} //nolint:gosec // A descriptor is small.
	for readsLeft := 64; readsLeft > 0; {
		ended := t.ended.Load()
		if ended {
			readsLeft--
		}
		if ready, err := unix.Poll(outer, pollMilliseconds); err == nil && ready == 0 && ended {
			return
		} else if ready <= 0 {
			continue
		}
		n, err := t.outer.Read(buffer)
		if err != nil {
			return
		}
		_, _ = os.Stdout.Write(buffer[:n])
	}
}

func (t *terminal) close() {
	t.ended.Store(true)
	_ = t.inner.Close()
	<-t.copied
	t.giveBack()
}
