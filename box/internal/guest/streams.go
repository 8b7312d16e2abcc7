//go:build linux

package guest

import (
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/sys/unix"
)

// stragglerGrace is how long output is awaited from what a command left
// running, such as a tee. It costs nothing when nothing holds the pipes.
const stragglerGrace = 200 * time.Millisecond

// streams are a command's standard files, and the guest's ends of them.
type streams struct {
	child                 [3]*os.File
	stdin, stdout, stderr *os.File // stderr is nil when it is merged
	terminal              *os.File
	copying               sync.WaitGroup
}

func openStreams(size *unix.Winsize, merge bool) (*streams, error) {
	s := new(streams)
	var inErr, outErr, errErr error
	if size != nil {
		s.terminal, s.child[0], inErr = openTerminal(size)
		s.stdin, s.stdout, s.child[1] = s.terminal, s.terminal, s.child[0]
	} else {
		s.child[0], s.stdin, inErr = os.Pipe()
		s.stdout, s.child[1], outErr = os.Pipe()
	}
	if s.child[2] = s.child[1]; !merge {
		s.stderr, s.child[2], errErr = os.Pipe()
	}
	if err := errors.Join(inErr, outErr, errErr); err != nil {
		closeAll(s.child[0], s.child[1], s.child[2], s.stdin, s.stdout, s.stderr)
		return nil, err
	}
	return s, nil
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // nil and closed files only return an error
	}
}

func (s *streams) descriptors() []uintptr {
	return []uintptr{s.child[0].Fd(), s.child[1].Fd(), s.child[2].Fd()}
}

// connect starts copying, once the command has its ends. Error output also goes to watch.
func (s *streams) connect(channel ssh.Channel, watch io.Writer) {
	closeAll(s.child[:]...)
	go func() {
		_, _ = io.Copy(s.stdin, channel)
		if s.terminal == nil {
			_ = s.stdin.Close()
		}
	}()
	if s.stderr == nil {
		s.copying.Go(func() { drain(io.MultiWriter(channel, watch), s.stdout) })
		return
	}
	s.copying.Go(func() { drain(channel, s.stdout) })
	s.copying.Go(func() { drain(io.MultiWriter(channel.Stderr(), watch), s.stderr) })
}

// drain copies src to its end, or to its deadline and then what it holds at that moment.
func drain(dst io.Writer, src *os.File) {
	_, err := io.Copy(dst, src)
	if !errors.Is(err, os.ErrDeadlineExceeded) {
		_ = src.Close()
		return
	}
	_ = src.SetReadDeadline(time.Time{})
	var pending int
	control(src, func(fd int) { pending, _ = unix.IoctlGetInt(fd, unix.TIOCINQ) })
	_, _ = io.CopyN(dst, src, int64(pending))
	// What stays running in a box that is up must not die of SIGPIPE.
	go func() {
		_, _ = io.Copy(io.Discard, src)
		_ = src.Close()
	}()
}

// finish returns when all that the ended command wrote has been sent.
func (s *streams) finish() {
	deadline := time.Now().Add(stragglerGrace)
	_ = s.stdout.SetReadDeadline(deadline)
	_ = s.stderr.SetReadDeadline(deadline)
	s.copying.Wait()
	if s.terminal == nil {
		_ = s.stdin.Close()
	}
}

// hangUp gives the command SIGPIPE at its next write, as it would get outside.
func (s *streams) hangUp(r hangUp) {
	if r.Stderr {
		closeAll(s.stderr)
	} else {
		closeAll(s.stdout)
	}
}

func (s *streams) resize(size *unix.Winsize) {
	if s.terminal != nil {
		control(s.terminal, func(fd int) { _ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, size) })
	}
}

// control is Fd without the switch to blocking mode, which would disable deadlines.
func control(f *os.File, use func(fd int)) {
	if raw, err := f.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { use(int(fd)) })
	}
}
