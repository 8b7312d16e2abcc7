//go:build linux

package worktree

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"strings"
	"time"
)

// A coprocess is a long-running git that is driven through pipes. The deadline applies
// to each read, not to the whole process.
type coprocess struct {
	stdin, stdout *os.File
	out           *bufio.Reader
	cancel        context.CancelFunc
	done          chan struct{}
	err           error // valid once done is closed
}

func (s *scratch) start(ctx context.Context, args ...string) (*coprocess, error) {
	theirIn, stdin, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	stdout, theirOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, theirIn.Close(), stdin.Close())
	}
	ctx, cancel := context.WithCancel(ctx)
	p := &coprocess{stdin: stdin, stdout: stdout, out: bufio.NewReader(stdout), cancel: cancel, done: make(chan struct{})}
	c := s.command(args...)
	c.in, c.out, c.deadline = theirIn, theirOut, math.MaxInt64
	go func() {
		defer close(p.done)
		defer theirIn.Close()
		defer theirOut.Close()
		_, p.err = c.run(ctx)
	}()
	return p, nil
}

func (p *coprocess) stop() {
	p.cancel()
	<-p.done
	_, _ = p.stdin.Close(), p.stdout.Close()
}

// fail stops git after a failed read or write. It returns git's own error if there is one.
func (p *coprocess) fail(err error) error {
	p.stop()
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return fmt.Errorf("git cat-file: %w", context.DeadlineExceeded)
	}
	return cmp.Or(p.err, err)
}

func (p *coprocess) Read(data []byte) (int, error) {
	_ = p.stdout.SetReadDeadline(time.Now().Add(gitDeadline))
	return p.out.Read(data)
}

// A catFile is one git cat-file process. It starts on first use, and restarts after a failure.
type catFile struct {
	start   func() (*coprocess, error)
	running *coprocess
}

func (c *catFile) stop() {
	if c.running != nil {
		c.running.stop()
		c.running = nil
	}
}

func (c *catFile) fail(err error) error {
	defer c.stop()
	return c.running.fail(err)
}

// size requests an object, and returns the size from the header line of git's answer.
func (c *catFile) size(id, kind string) (size int64, err error) {
	if c.running == nil {
		if c.running, err = c.start(); err != nil {
			return 0, err
		}
	}
	p := c.running
	if _, err := p.stdin.WriteString(id + "\n"); err != nil {
		return 0, c.fail(err)
	}
	_ = p.stdout.SetReadDeadline(time.Now().Add(gitDeadline))
	line, err := p.out.ReadString('\n')
	if err != nil {
		return 0, c.fail(err)
	}
	size, err = strconv.ParseInt(strings.TrimSuffix(strings.TrimPrefix(line, id+" "+kind+" "), "\n"), 10, 64)
	if err != nil || size < 0 {
		c.stop()
		return 0, fmt.Errorf("the repository lacks the %s %s; it may be a partial clone, or damaged", kind, id)
	}
	return size, nil
}

// content returns an object's contents. Git must have been started with --batch.
func (c *catFile) content(id, kind string, limit int64) ([]byte, error) {
	size, err := c.size(id, kind)
	if err != nil {
		return nil, err
	}
	if size > limit {
		c.stop()
		return nil, fmt.Errorf("the %s %s is over %d bytes", kind, id, limit)
	}
	data := make([]byte, size+1) // a newline follows
	if _, err := io.ReadFull(c.running, data); err != nil {
		return nil, c.fail(err)
	}
	return data[:size], nil
}
