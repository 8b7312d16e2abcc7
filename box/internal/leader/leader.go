//go:build linux

// Package leader runs a session leader in a box, which stands in for the user's shell.
//
// A command needs a controlling terminal for /dev/tty. If the command led the session itself, its
// exit would send SIGHUP to everything that it left running, such as a server, or a tee that has
// yet to write. So a second copy of this program leads the session. The leader starts the command
// as a child of the guest, and stays until the guest releases it.
package leader

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	role = "__box-leader"
	// envPrefix keeps the command's variables, such as GODEBUG, from acting on the leader.
	envPrefix = "_"
	// answerTimeout limits the wait for the leader, which another process in the box could suspend.
	answerTimeout = 5 * time.Second
)

// The leader's descriptors. Its own standard ones are /dev/null.
const (
	stdinFD = iota + 3
	stdoutFD
	stderrFD
	terminalFD
	guestFD
)

// ErrNoLeader means that the leader could not run, for example under a tight resource limit.
var ErrNoLeader = errors.New("the session leader did not start")

// The leader runs from init instead of main, because initializing the other packages takes longer
// than all of its work.
func init() {
	if len(os.Args) > 3 && os.Args[1] == role && os.Getppid() == 1 {
		lead(os.Args[2], os.Args[3:])
		os.Exit(0)
	}
}

func lead(path string, args []string) {
	attr := &syscall.ProcAttr{
		Files: []uintptr{stdinFD, stdoutFD, stderrFD},
		Sys:   &syscall.SysProcAttr{Cloneflags: syscall.CLONE_PARENT, Foreground: true, Ctty: terminalFD},
	}
	for _, pair := range os.Environ() {
		if pair, ok := strings.CutPrefix(pair, envPrefix); ok {
			attr.Env = append(attr.Env, pair)
		}
	}
	for fd := stdinFD; fd <= guestFD; fd++ {
		syscall.CloseOnExec(fd)
	}
	answer, err := syscall.ForkExec(path, args, attr)
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		answer = -int(errno)
	}
	// Ignore signals only after the fork, or the command would inherit that.
	signal.Ignore(syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGTTOU)
	for _, fd := range attr.Files {
		_ = syscall.Close(int(fd))
	}
	guest := os.NewFile(guestFD, "guest")
	_ = binary.Write(guest, binary.NativeEndian, int64(answer))
	_, _ = io.Copy(io.Discard, guest)
	// When a session leader exits, the foreground process group gets SIGHUP. So take the foreground
	// back first.
	_ = unix.IoctlSetPointerInt(terminalFD, unix.TIOCSPGRP, os.Getpid())
}

// A Spawn starts a process, like [syscall.ForkExec].
type Spawn func(path string, args []string, attr *syscall.ProcAttr) (pid int, err error)

// Start uses spawn to start a session leader, which starts the command. terminal becomes the
// session's controlling terminal. Closing release ends the leader. Only the guest can call Start.
func Start(spawn Spawn, path string, args []string, attr *syscall.ProcAttr, terminal uintptr) (pid int, release io.Closer, err error) {
	// The guest's command line may start with a loader, and ends with its role.
	cmdline, _ := os.ReadFile("/proc/self/cmdline")
	self := strings.Split(string(cmdline), "\x00")
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return 0, nil, ErrNoLeader
	}
	defer null.Close()
	pair, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return 0, nil, ErrNoLeader
	}
	_ = syscall.SetNonblock(pair[0], true) // for the deadline
	ours := os.NewFile(uintptr(pair[0]), "leader")

	env := []string{"GOMAXPROCS=1"}
	for _, pair := range attr.Env {
		env = append(env, envPrefix+pair)
	}
	leader, err := spawn(self[0], slices.Concat(self[:max(len(self)-2, 1)], []string{role, path}, args), &syscall.ProcAttr{
		Dir: attr.Dir, Env: env,
		Files: slices.Concat([]uintptr{null.Fd(), null.Fd(), null.Fd()}, attr.Files, []uintptr{terminal, uintptr(pair[1])}),
		Sys:   &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: terminalFD},
	})
	_ = syscall.Close(pair[1])
	var answer int64
	if err == nil {
		_ = ours.SetReadDeadline(time.Now().Add(answerTimeout))
		if err = binary.Read(ours, binary.NativeEndian, &answer); err == nil && answer > 1 {
			return int(answer), ours, nil
		}
		_ = syscall.Kill(leader, syscall.SIGKILL)
	}
	_ = ours.Close()
	if answer < 0 {
		return 0, nil, syscall.Errno(-answer)
	}
	return 0, nil, ErrNoLeader
}
