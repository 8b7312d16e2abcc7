//go:build linux

package main

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"box/box"
)

// resetModes undoes what a full-screen program leaves when it is killed: the
// other screen, a hidden cursor, mouse reports, bracketed paste and colours.
const resetModes = "\x1b7\x1b[?1049l\x1b8\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?2004l\x1b[0m"

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// inBackground reports whether touching the terminal on stdin would stop this process.
func inBackground() bool {
	group, err := unix.IoctlGetInt(unix.Stdin, unix.TIOCGPGRP)
	return err == nil && group != unix.Getpgrp()
}

func sameFile(a, b *os.File) bool {
	infoA, errA := a.Stat()
	infoB, errB := b.Stat()
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// A console connects this process's standard files to a command.
type console struct {
	saved    *term.State // set while the terminal is raw
	setModes atomic.Bool
	events   chan os.Signal
	done     chan struct{}
}

func attach(cmd *box.Command, signals *signalRouter) (*console, error) {
	c := &console{events: make(chan os.Signal, 4), done: make(chan struct{})}
	cmd.Stdout = os.Stdout
	if !sameFile(os.Stdout, os.Stderr) {
		cmd.Stderr = os.Stderr
	}
	resize := make(chan box.TerminalSize, 1)
	if cmd.Stdin = os.Stdin; isTerminal(os.Stdin) {
		signal.Ignore(syscall.SIGTTIN)
		cmd.Stdin = foregroundInput{}
	}
	if isTerminal(os.Stdin) && isTerminal(os.Stdout) && !inBackground() {
		var err error
		if c.saved, err = term.MakeRaw(unix.Stdin); err != nil {
			return nil, err
		}
		cmd.Stdout, cmd.Terminal, cmd.Resize = modeWatcher{os.Stdout, &c.setModes}, new(terminalSize()), resize
	}
	signal.Notify(c.events, syscall.SIGWINCH, syscall.SIGTSTP)
	go c.watch(resize, signals)
	return c, nil
}

func (c *console) watch(resize chan box.TerminalSize, signals *signalRouter) {
	defer close(c.done)
	for event := range c.events {
		if event == syscall.SIGTSTP {
			c.suspend(signals)
		}
		select {
		case <-resize: // only the latest size matters
		default:
		}
		resize <- terminalSize()
	}
}

// suspend stops the command along with this process.
func (c *console) suspend(signals *signalRouter) {
	signals.pass(syscall.SIGSTOP)
	c.cook()
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	defer signal.Stop(resumed)
	time.Sleep(50 * time.Millisecond) // for the request to leave
	_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
	<-resumed
	if c.saved != nil {
		_, _ = term.MakeRaw(unix.Stdin)
	}
	signals.pass(syscall.SIGCONT)
}

func (c *console) cook() {
	if c.saved != nil {
		_ = term.Restore(unix.Stdin, c.saved)
	}
}

// detach restores the terminal. A command that was killed had no chance to do its part.
func (c *console) detach(killed bool) {
	signal.Stop(c.events)
	close(c.events)
	<-c.done
	if killed && c.setModes.Load() {
		_, _ = os.Stdout.WriteString(resetModes)
	}
	c.cook()
}

func terminalSize() box.TerminalSize {
	size, err := unix.IoctlGetWinsize(unix.Stdout, unix.TIOCGWINSZ)
	if err != nil {
		return box.TerminalSize{}
	}
	return box.TerminalSize{Columns: size.Col, Rows: size.Row}
}

// foregroundInput waits while box is a background job. Reading would stop it,
// though its command may want no input at all.
type foregroundInput struct{}

func (foregroundInput) Read(p []byte) (int, error) {
	for {
		n, err := os.Stdin.Read(p)
		if !errors.Is(err, syscall.EIO) || !inBackground() {
			return n, err
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// modeWatcher notes whether a command has changed any of the terminal's modes.
type modeWatcher struct {
	io.Writer
	seen *atomic.Bool
}

func (w modeWatcher) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("\x1b[?")) {
		w.seen.Store(true)
	}
	return w.Writer.Write(p)
}
