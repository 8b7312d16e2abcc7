//go:build linux

package engine

import (
	"errors"
	"math"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"box/worktree/safefile"
)

// start runs bubblewrap in a session of its own, where it outlives this process.
func (s sandbox) start(cmd *exec.Cmd, files [][]byte) error {
	seccomp, err := sandboxFilter()
	if err != nil {
		return err
	}
	output, err := createLocked(s.file(outputFile))
	if err != nil {
		return err
	}
	defer output.Close()
	status, err := createLocked(s.file(statusFile))
	if err != nil {
		return err
	}
	defer status.Close()

	cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = output, output, []*os.File{status}
	for _, content := range append([][]byte{seccomp.bytes()}, files...) {
		f, err := memoryFile(content)
		if err != nil {
			return err
		}
		defer f.Close()
		cmd.ExtraFiles = append(cmd.ExtraFiles, f)
	}
	// bubblewrap would pass on any descriptors that the user's shell left open. A nil entry closes
	// one.
	last, err := lastInheritedFD()
	if err != nil {
		return err
	}
	for statusFD+len(cmd.ExtraFiles) <= last {
		cmd.ExtraFiles = append(cmd.ExtraFiles, nil)
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // reap it, so that a long-lived client collects no zombies
	return nil
}

// createLocked creates or empties a file and locks it. The lock lasts while any process has the
// descriptor open.
func createLocked(path string) (*os.File, error) {
	f, err := safefile.Open(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, math.MaxInt64)
	if err != nil {
		return nil, err
	}
	if err = unix.FcntlFlock(f.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}); err != nil {
		err = &os.PathError{Op: "lock", Path: path, Err: err}
	} else if info, statErr := f.Stat(); statErr != nil || info.Size() > 0 {
		err = f.Truncate(0) // only if needed, because ext4 flushes a truncated file on close
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

func memoryFile(content []byte) (*os.File, error) {
	fd, err := unix.MemfdCreate("box", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	f := os.NewFile(uintptr(fd), "memory")
	if _, err := f.WriteAt(content, 0); err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// lastInheritedFD returns the highest descriptor that a child would inherit.
func lastInheritedFD() (last int, err error) {
	entries, err := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); err == nil && flags&unix.FD_CLOEXEC == 0 {
			last = max(last, fd)
		}
	}
	return last, err
}
