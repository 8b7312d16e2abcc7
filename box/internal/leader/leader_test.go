//go:build linux

package leader

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

// testRole makes the test's program a leader, although its parent is not PID 1.
const testRole = "test-leader"

func TestMain(m *testing.M) {
	if len(os.Args) > 3 && os.Args[1] == testRole {
		lead(os.Args[2], os.Args[3:])
		os.Exit(0)
	}
	os.Exit(m.Run())
}

// A session is a terminal, and a pipe for the output of its command.
type session struct {
	attr     *syscall.ProcAttr
	terminal *os.File
	output   func() string
	leader   int
}

func newSession(t *testing.T) *session {
	outer, inner, ptyErr := pty.Open()
	r, w, pipeErr := os.Pipe()
	if err := errors.Join(ptyErr, pipeErr); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _, _, _ = outer.Close(), inner.Close(), r.Close(), w.Close() })
	return &session{
		attr:     &syscall.ProcAttr{Dir: "/", Env: []string{"GOMAXPROCS=7"}, Files: []uintptr{inner.Fd(), w.Fd(), w.Fd()}},
		terminal: inner,
		output: func() string {
			_ = w.Close()
			text, _ := io.ReadAll(r)
			return string(text)
		},
	}
}

func (s *session) spawn(_ string, args []string, attr *syscall.ProcAttr) (_ int, err error) {
	args = append([]string{"leader", testRole}, args[slices.Index(args, role)+1:]...)
	attr.Env = append(attr.Env, "GOCOVERDIR="+os.Getenv("GOCOVERDIR"))
	s.leader, err = syscall.ForkExec("/proc/self/exe", args, attr)
	return s.leader, err
}

func reap(t *testing.T, pid int) {
	t.Helper()
	var status syscall.WaitStatus
	if _, err := syscall.Wait4(pid, &status, 0, nil); err != nil || status != 0 {
		t.Errorf("process %d ended with %v, %v", pid, status, err)
	}
}

func TestCommandIsTheCallersChildInTheLeadersSession(t *testing.T) {
	s := newSession(t)
	const script = `read pid name state parent group session terminal foreground rest </proc/self/stat
		echo $parent $session $foreground $GOMAXPROCS $_GOMAXPROCS`
	pid, release, err := Start(s.spawn, "/bin/sh", []string{"sh", "-c", script}, s.attr, s.terminal.Fd())
	if err != nil {
		t.Fatal(err)
	}
	if got, want := s.output(), fmt.Sprintln(os.Getpid(), s.leader, pid, 7); got != want {
		t.Errorf("its parent, session, foreground group and variable are %q, want %q", got, want)
	}
	reap(t, pid)
	_ = release.Close()
	reap(t, s.leader)
}

func TestStartTellsAFailedCommandFromAFailedLeader(t *testing.T) {
	s := newSession(t)
	for want, spawn := range map[error]Spawn{
		syscall.ENOENT: s.spawn,
		ErrNoLeader:    func(string, []string, *syscall.ProcAttr) (int, error) { return 0, syscall.ENOMEM },
	} {
		if _, _, err := Start(spawn, "/absent", []string{"absent"}, s.attr, s.terminal.Fd()); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}
