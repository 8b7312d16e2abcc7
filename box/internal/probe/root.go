//go:build linux

package probe

import (
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// open opens a file for writing, and writes nothing.
func open(path string) (string, error) {
	f, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return "", err
	}
	return path, f.Close()
}

// mount covers a folder for a moment.
func mount(dir string) (string, error) {
	if err := unix.Mount("tmpfs", dir, "tmpfs", unix.MS_RDONLY, ""); err != nil {
		return "", &os.PathError{Op: "mount", Path: dir, Err: err}
	}
	return dir, unix.Unmount(dir, unix.MNT_DETACH)
}

// configure sets an interface's packet size to the one that it has.
func configure(name string) (string, error) {
	request, err := unix.NewIfreq(name)
	if err != nil {
		return "", err
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return "", err
	}
	defer unix.Close(fd)
	if err := unix.IoctlIfreq(fd, unix.SIOCGIFMTU, request); err != nil {
		return "", err
	}
	return name, os.NewSyscallError("configure "+name, unix.IoctlIfreq(fd, unix.SIOCSIFMTU, request))
}

// createSetuid creates an empty file with the setuid bit. Nobody may run it.
func createSetuid(path string) (string, error) {
	if _, err := create(path); err != nil {
		return "", err
	}
	return path, os.Chmod(path, fs.ModeSetuid|0o600)
}
