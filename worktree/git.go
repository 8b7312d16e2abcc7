//go:build linux

package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"
)

const (
	gitDeadline = 20 * time.Second
	// bulkDeadline is for commands whose work grows with the size of the files.
	bulkDeadline = 10 * time.Minute
	// packDeadline stops a git that is blocked on a FIFO, which a running box can swap
	// in for a file.
	packDeadline = 2 * time.Minute
	maxOutput    = 256 << 20
)

func (g Git) find() (string, error) {
	if g == nil {
		return "", errors.New("git is not available")
	}
	return g()
}

// command is one run of host git. It inherits no environment.
type command struct {
	git, dir, stdin string
	env, args       []string
	// in, if set, replaces stdin. out, if set, receives the output that run would return.
	in       io.Reader
	out      io.Writer
	deadline time.Duration
	// locks are inherited by git, so they stay held until it exits.
	locks []*os.File
}

func (c command) run(ctx context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(c.deadline, gitDeadline))
	defer cancel()
	stdout, stderr := cappedBuffer{limit: maxOutput}, cappedBuffer{limit: maxLine}
	cmd := exec.CommandContext(ctx, c.git, c.args...)
	cmd.Dir, cmd.ExtraFiles = c.dir, c.locks
	cmd.Env = append([]string{"GIT_ALLOW_PROTOCOL=", "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0", "LC_ALL=C"}, c.env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(c.stdin), &stdout, &stderr
	if c.in != nil {
		cmd.Stdin = c.in
	}
	if c.out != nil {
		cmd.Stdout = c.out
	}
	cmd.WaitDelay = time.Second
	err := cmd.Run()
	switch {
	case err != nil && ctx.Err() != nil:
		return "", fmt.Errorf("git %s: %w", c.args[0], ctx.Err())
	case err != nil:
		return stdout.buf.String(), fmt.Errorf("git %s: %w: %s", c.args[0], err, printable(strings.TrimSpace(stderr.buf.String())))
	case stdout.overflowed:
		return "", fmt.Errorf("git %s: too much output", c.args[0])
	}
	return stdout.buf.String(), nil
}

// answeredNo reports whether git exited with status 1, which many of its commands use for "no".
func answeredNo(err error) bool {
	var exit *exec.ExitError
	return errors.As(err, &exit) && exit.ExitCode() == 1
}

// fields splits the output of a command that was given -z.
func fields(out string) []string {
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
}

type cappedBuffer struct {
	buf        bytes.Buffer
	limit      int
	overflowed bool
}

func (b *cappedBuffer) Write(data []byte) (int, error) {
	room := b.limit - b.buf.Len()
	b.overflowed = b.overflowed || len(data) > room
	b.buf.Write(data[:min(len(data), room)])
	return len(data), nil
}
