//go:build linux

package guest

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// largePipe is the size that a pipe gets once that much has passed through it. Only
// busy pipes grow, because the kernel limits the total size of a user's pipes.
const largePipe = 1 << 20

// pump is io.Copy, except that the kernel moves the bytes if both ends are pipes. It never
// splices a regular file, which would put that file's own pages in the box's reach.
func pump(dst io.Writer, src io.Reader) error {
	to, _ := dst.(*os.File)
	from, _ := src.(*os.File)
	if !isPipe(to, unix.O_WRONLY) || !isPipe(from, unix.O_RDONLY) {
		_, err := io.Copy(dst, src)
		return err
	}
	for moved := int64(0); ; {
		n, err := splice(to, from)
		if n == 0 && !errors.Is(err, unix.EAGAIN) {
			return err
		}
		if moved += n; moved >= largePipe && moved-n < largePipe {
			grow(to)
			grow(from)
		}
	}
}

// isPipe reports whether f, which may be nil, is the given end of a pipe. Waiting on the other end would hang.
func isPipe(f *os.File, end int) bool {
	var flags int
	control(f, func(fd int) { flags, _ = unix.FcntlInt(uintptr(fd), unix.F_GETFL, 0) })
	info, err := f.Stat()
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0 && flags&unix.O_ACCMODE == end
}

func grow(pipe *os.File) {
	control(pipe, func(fd int) { _, _ = unix.FcntlInt(uintptr(fd), unix.F_SETPIPE_SZ, largePipe) })
}

// splice waits for data and for room, and moves what it can. It returns 0 and no error at the end of the data.
func splice(to, from *os.File) (n int64, err error) {
	in, inErr := from.SyscallConn()
	out, outErr := to.SyscallConn()
	if err := errors.Join(inErr, outErr); err != nil {
		return 0, err
	}
	if err := in.Read(ready(unix.POLLIN)); err != nil {
		return 0, err
	}
	if err := out.Write(ready(unix.POLLOUT)); err != nil {
		return 0, err
	}
	err = os.ErrClosed
	control(from, func(r int) {
		control(to, func(w int) { n, err = unix.Splice(r, nil, w, nil, largePipe, unix.SPLICE_F_NONBLOCK) })
	})
	return max(n, 0), err
}

// ready returns a test of a descriptor for a [syscall.RawConn]. Go waits for a non-blocking one, so
// that deadlines and Close apply. For a blocking one, such as the user's stdin, the test itself waits.
func ready(event int16) func(fd uintptr) bool {
	return func(fd uintptr) bool {
		wanted := []unix.PollFd{{Fd: int32(fd), Events: event}} //nolint:gosec // a descriptor
		if n, _ := unix.Poll(wanted, 0); n > 0 {
			return true
		}
		if flags, _ := unix.FcntlInt(fd, unix.F_GETFL, 0); flags&unix.O_NONBLOCK != 0 {
			return false
		}
		_, _ = unix.Poll(wanted, -1) // after a signal, splice finds nothing to do and is called again
		return true
	}
}
