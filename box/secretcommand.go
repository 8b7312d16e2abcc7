//go:build linux

package box

import (
	"context"
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"box/box/internal/disk"
)

const (
	secretTimeout  = 30 * time.Second
	secretLifetime = time.Minute
	// secretPause is the least time between runs, however many 401s a box provokes.
	secretPause = time.Second
)

func (h *host) secretCommand(s Secret, r *request) (secretSource, error) {
	const hint = `name a program outside projects, and its arguments, as in ["gh", "auth", "token"]`
	args := slices.Clone(s.Command)
	for i := range args {
		args[i] = h.expandHome(args[i])
	}
	program, err := h.lookPath(args[0])
	if err != nil {
		return secretSource{}, problem(hint, "%s is not installed, or is where a box can write", args[0])
	}
	args[0] = program
	writable := h.boxWritable(r)
	for _, arg := range args { // which may be an interpreter's script
		holds := func(dir string) bool { return disk.Within(disk.Resolve(arg), dir) }
		if filepath.IsAbs(arg) && (slices.ContainsFunc(writable, holds) || symlinkWithin(filepath.Clean(arg), writable, 0) != "") {
			return secretSource{}, problem(hint, "its command uses %s, which a box can change", arg)
		}
	}
	env := h.environ()
	cache := &secretCache{fetch: func(ctx context.Context) (string, error) { return s.run(ctx, args, env) }}
	return secretSource{current: cache.current, forget: func() { cache.rejected.Store(true) }}, nil
}

// run keeps both of the command's outputs out of its errors.
func (s Secret) run(ctx context.Context, args, env []string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, secretTimeout)
	defer cancel()
	var out secretOutput
	cmd := exec.CommandContext(limited, args[0], args[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.WaitDelay = "/", env, &out, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // the terminal is the box's
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	const hint = "run it yourself to see why; it must print the secret without asking anything"
	switch err := cmd.Run(); {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case limited.Err() != nil:
		return "", problem(hint, "%s took more than %s", s.Command[0], secretTimeout)
	case len(out) <= maxSecretSize && err != nil && !errors.Is(err, exec.ErrWaitDelay): // it may leave an agent running
		return "", problem(hint, "%s failed: %w", s.Command[0], err)
	}
	return s.clean(string(out))
}

type secretOutput []byte

func (o *secretOutput) Write(p []byte) (int, error) {
	if *o = append(*o, p...); len(*o) > maxSecretSize {
		return 0, errors.New("too long")
	}
	return len(p), nil
}

// A secretCache runs one fetch at a time, and keeps its result for a while.
type secretCache struct {
	fetch    func(context.Context) (string, error)
	rejected atomic.Bool

	mu      sync.Mutex
	value   string
	err     error
	fetched time.Time
}

func (c *secretCache) current(ctx context.Context) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	age := time.Since(c.fetched)
	if c.err != nil && age < secretPause || c.err == nil && age < secretLifetime && !c.rejected.Load() {
		return c.value, c.err
	}
	if age < secretPause && !pause(ctx, secretPause-age) {
		return "", context.Cause(ctx)
	}
	c.value, c.err = c.fetch(ctx)
	c.fetched = time.Now()
	c.rejected.Store(false)
	return c.value, c.err
}
