//go:build linux

package main

import (
	"testing"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"box/box"
)

func newTerminal(t *testing.T) int {
	t.Helper()
	outer, inner, err := pty.Open()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = outer.Close(), inner.Close() })
	return int(inner.Fd())
}

func TestOverlappingCommandsRestoreTheTerminal(t *testing.T) {
	for _, order := range [][]int{{0, 1}, {1, 0}} {
		fd := newTerminal(t)
		commands := []*tty{{in: fd}, {in: fd}}
		before := commands[0].modes()
		for _, c := range commands {
			if err := c.setUse(box.TerminalUse{Raw: true}); err != nil || c.cooked() {
				t.Fatal("the terminal is not raw:", err)
			}
		}
		for _, i := range order {
			commands[i].close(false)
		}
		if after := commands[0].modes(); after != before {
			t.Errorf("ending in the order %v left %+v, want %+v", order, after, before)
		}
	}
}

// These commands poll for input, so the box never reports that they are reading.
func TestWhoGetsTheKeys(t *testing.T) {
	for _, tt := range []struct{ isStdin, piped, echo, want bool }{
		{isStdin: true, echo: true, want: true},
		{isStdin: true, piped: true, echo: true, want: true},
		{isStdin: true, want: true},  // stty -echo; box run -- ask >file
		{isStdin: true, piped: true}, // box run -- make | sudo tee file
		{echo: true},
	} {
		c := &tty{in: newTerminal(t), isStdin: tt.isStdin, piped: tt.piped}
		if modes := c.modes(); !tt.echo {
			modes.Lflag &^= unix.ECHO
			if err := unix.IoctlSetTermios(c.in, unix.TCSETS, &modes); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := c.keysAreMine(); got != tt.want || err != nil {
			t.Errorf("%+v: got %v, %v", tt, got, err)
		}
	}
}
