//go:build linux

package sudo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"box/box/internal/environ"
	"box/box/internal/paths"
)

// failed is the wait status for exit status 1, with which sudo reports a command that can't run.
const failed syscall.WaitStatus = 1 << 8

// Monitor serves the client whose connection is stdin. The guest starts it as the user, in a new
// session, with root's capabilities.
func Monitor() error {
	// Whoever signals all processes must not cut the client off from its command. An ignored signal
	// would be inherited, so these are caught.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM)
	stdin, err := net.FileConn(os.Stdin)
	conn, ok := stdin.(*net.UnixConn)
	if !ok {
		return errors.Join(errors.New("only the guest can start a monitor"), err)
	}
	files, err := receiveFiles(conn)
	if err != nil {
		return err
	}
	var r request
	in, out := json.NewDecoder(conn), json.NewEncoder(conn)
	if err := in.Decode(&r); err != nil {
		return err
	}
	pid, err := r.start(files)
	if err != nil {
		_, _ = fmt.Fprintln(files[2], "sudo:", err)
		return out.Encode(failed)
	} else if r.Background {
		return out.Encode(syscall.WaitStatus(0))
	}
	go passSignals(in, pid)
	for {
		var status syscall.WaitStatus
		switch _, err := syscall.Wait4(pid, &status, syscall.WUNTRACED, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return err
		case !status.Stopped():
			r.finish(files[0])
			return out.Encode(status)
		case r.Terminal:
			_ = out.Encode(status)
		}
	}
}

func (r request) start(files []*os.File) (pid int, err error) {
	args, env := convert[string](r.Args), environ.List(convert[string](r.Env))
	if len(args) == 0 {
		return 0, errors.New("no command was given")
	}
	// The kernel takes the capabilities from a process that changes its user only if that was root.
	if err := syscall.Setresuid(0, 0, 0); err != nil {
		return 0, fmt.Errorf("can't become root: %w", err)
	}
	if err := errors.Join(os.Chdir(string(r.Dir)), os.Setenv("PATH", env.Get("PATH"))); err != nil {
		return 0, err
	}
	path, err := exec.LookPath(args[0])
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 0, fmt.Errorf("%s: command not found", args[0])
	} else if err != nil && !errors.Is(err, exec.ErrDot) {
		return 0, fmt.Errorf("can't run %s: %w", args[0], errors.Unwrap(err))
	}
	attr := &syscall.ProcAttr{Env: env, Sys: &syscall.SysProcAttr{Credential: &r.User, Setpgid: true}}
	for _, f := range files {
		attr.Files = append(attr.Files, f.Fd())
	}
	if r.Terminal {
		attr.Sys.Foreground, attr.Sys.Ctty = true, int(attr.Files[0])
		if err := unix.IoctlSetInt(attr.Sys.Ctty, unix.TIOCSCTTY, 0); err != nil {
			return 0, fmt.Errorf("can't take the terminal: %w", err)
		}
	}
	if r.Login {
		args[0] = "-" + filepath.Base(args[0])
	}
	syscall.Umask(r.Umask)
	pid, err = syscall.ForkExec(path, args, attr)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no #! line
		pid, err = syscall.ForkExec("/bin/sh", slices.Concat([]string{"sh", path}, args[1:]), attr)
	}
	if errors.Is(err, syscall.EINVAL) {
		return 0, fmt.Errorf("the box has no user %d, or no group %d", r.User.Uid, r.User.Gid)
	} else if err != nil {
		return 0, fmt.Errorf("can't run %s: %w", path, err)
	}
	return pid, nil
}

// passSignals sends the client's signals to the command, and kills it if the client is killed.
func passSignals(in *json.Decoder, pid int) {
	for {
		var sig syscall.Signal
		if in.Decode(&sig) != nil {
			_ = syscall.Kill(-pid, syscall.SIGKILL)
			return
		}
		switch sig {
		case syscall.SIGINT, syscall.SIGQUIT, syscall.SIGHUP, syscall.SIGCONT:
			_ = syscall.Kill(-pid, sig) // a terminal sends these to the whole job
		default:
			_ = syscall.Kill(pid, sig)
		}
	}
}

// finish runs after the command has ended.
func (r request) finish(stdin *os.File) {
	if r.Terminal {
		// When a session's leader exits, the foreground gets SIGHUP. What the command left running should go on.
		signal.Ignore(syscall.SIGTTOU)
		_ = unix.IoctlSetPointerInt(int(stdin.Fd()), unix.TIOCSPGRP, os.Getpid())
	}
	Install() // the command may have installed the original
}

// Install puts this sudo at the usual path, for callers that name it or have reset their PATH. The
// original can't work in a box. If /usr is read-only, only the one in PATH works.
func Install() {
	const usual, ours = "/usr/bin/sudo", paths.Etc + "/" + paths.Bin + "/sudo"
	if target, _ := os.Readlink(usual); target != ours {
		_ = os.Remove(usual)
		_ = os.Symlink(ours, usual)
	}
}
