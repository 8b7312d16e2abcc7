//go:build linux

package disk

import (
	"cmp"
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

// Peer returns the process and the user at the other end of conn.
func Peer(conn *net.UnixConn) (peer *syscall.Ucred, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return nil, err
	}
	closed := raw.Control(func(fd uintptr) {
		peer, err = syscall.GetsockoptUcred(int(fd), syscall.SOL_SOCKET, syscall.SO_PEERCRED)
	})
	return peer, cmp.Or(closed, err)
}
