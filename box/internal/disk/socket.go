//go:build linux

package disk

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
)

// Dial connects to the Unix socket at path, which may be of any length.
func Dial(path string) (*net.UnixConn, error) {
	return atShortPath(path, func(addr *net.UnixAddr) (*net.UnixConn, error) { return net.DialUnix("unix", nil, addr) })
}

// Listen listens on a Unix socket at path, which may be of any length. It replaces any old socket
// there. Closing the listener leaves the file.
func Listen(path string) (*net.UnixListener, error) {
	_ = os.Remove(path)
	l, err := atShortPath(path, func(addr *net.UnixAddr) (*net.UnixListener, error) { return net.ListenUnix("unix", addr) })
	if err == nil {
		l.SetUnlinkOnClose(false)
	}
	return l, err
}

// atShortPath calls use with an address under /proc/self/fd, to avoid the 108-byte limit on socket
// paths.
func atShortPath[T any](path string, use func(*net.UnixAddr) (*T, error)) (*T, error) {
	dir, err := os.OpenFile(filepath.Dir(path), os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	return use(&net.UnixAddr{Net: "unix", Name: fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), filepath.Base(path))})
}
