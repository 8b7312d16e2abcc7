//go:build linux

package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/sys/unix"
)

// A terminal is a real pty with box on its far side.
type terminal struct {
	near, far *os.File
	modes     unix.Termios // before box started
	cmd       *exec.Cmd
	done      chan struct{}

	mu     sync.Mutex
	unread []byte
}

// term drives box on a terminal of 24 rows and 80 columns:
//
//	term box ARG...      start it
//	term sh ARG...       start a shell, for redirections and pipelines
//	term send TEXT       type, with Go's escapes
//	term expect REGEXP   wait for output, and consume it
//	term resize ROWS COLUMNS
//	term raw             wait until box has put the terminal in raw mode
//	term signal NAME
//	term wait N|any      check the exit status, and that the modes are restored
func (s *script) term(ts *testscript.TestScript, _ bool, args []string) {
	t := s.terminal
	switch args[0] {
	case "box", "sh":
		// testscript has no other way to list the script's variables.
		ts.Check(ts.Exec("env", "-0"))
		env := regexp.MustCompile("[^\x00]+").FindAllString(ts.ReadFile("stdout"), -1)
		cmd := exec.Command(map[string]string{"box": filepath.Join(s.bin, "box"), "sh": "/bin/sh"}[args[0]], args[1:]...)
		cmd.Dir, cmd.Env = ts.MkAbs("."), env
		s.terminal = startTerminal(ts, cmd)
	case "send":
		text, err := strconv.Unquote(`"` + args[1] + `"`)
		ts.Check(err)
		_, err = t.near.WriteString(text)
		ts.Check(err)
	case "expect":
		pattern := regexp.MustCompile(args[1])
		ts.Check(poll(func() error { return t.consume(pattern) }))
	case "resize":
		var size pty.Winsize
		_, err := fmt.Sscan(args[1]+" "+args[2], &size.Rows, &size.Cols)
		ts.Check(err)
		ts.Check(pty.Setsize(t.far, &size))
	case "raw":
		ts.Check(poll(func() error {
			if modes := t.currentModes(ts); modes.Lflag&(unix.ICANON|unix.ECHO|unix.ISIG) != 0 {
				return fmt.Errorf("the terminal is not raw: %+v", modes)
			}
			return nil
		}))
	case "signal":
		ts.Check(t.cmd.Process.Signal(unix.SignalNum("SIG" + args[1])))
	case "wait":
		select {
		case <-t.done:
		case <-time.After(patience):
			ts.Fatalf("still running; %v", t.consume(regexp.MustCompile(`\z.`)))
		}
		checkStatus(ts, t.cmd.ProcessState.ExitCode(), args[1])
		if modes := t.currentModes(ts); modes != t.modes {
			ts.Fatalf("the terminal was left as %+v, want %+v", modes, t.modes)
		}
	default:
		ts.Fatalf("unknown: term %s", args[0])
	}
}

func startTerminal(ts *testscript.TestScript, cmd *exec.Cmd) *terminal {
	near, far, err := pty.Open()
	ts.Check(err)
	ts.Check(pty.Setsize(far, &pty.Winsize{Rows: 24, Cols: 80}))
	t := &terminal{near: near, far: far, cmd: cmd, done: make(chan struct{})}
	t.modes = t.currentModes(ts)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = far, far, far
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	ts.Check(cmd.Start())
	go func() {
		_ = cmd.Wait()
		close(t.done)
	}()
	go t.read()
	ts.Defer(func() {
		_ = cmd.Process.Kill()
		_ = far.Close()
		_ = near.Close()
	})
	return t
}

func (t *terminal) read() {
	buffer := make([]byte, 4096)
	for {
		n, err := t.near.Read(buffer)
		if err != nil {
			return
		}
		t.mu.Lock()
		t.unread = append(t.unread, buffer[:n]...)
		t.mu.Unlock()
	}
}

func (t *terminal) consume(pattern *regexp.Regexp) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	match := pattern.FindIndex(t.unread)
	if match == nil {
		return fmt.Errorf("the terminal shows %q", t.unread)
	}
	t.unread = t.unread[match[1]:]
	return nil
}

func (t *terminal) currentModes(ts *testscript.TestScript) unix.Termios {
	modes, err := unix.IoctlGetTermios(int(t.far.Fd()), unix.TCGETS)
	ts.Check(err)
	return *modes
}
