//go:build linux

package box

import (
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"

	"box/box/internal/engine"
)

// watch starts a process that ends the gate's steps should this one be killed.
// Podman would let them run on, with no limits and for ever.
func (g *gate) watch() (stop func(), err error) {
	if _, ok := g.engine.(engine.StepEnder); !ok {
		return func() {}, nil
	}
	cmd := exec.Command(g.self.path, string(roleJanitor), g.engine.Info().Name, g.network)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}, nil
}

// runJanitor waits for the end of its input, which comes only with its parent's.
func runJanitor(ctx context.Context, engineName, holder string) error {
	h, err := newHost()
	if err != nil {
		return err
	}
	e, err := h.connectEngine(ctx, engineName)
	if err != nil {
		return err
	}
	if ender, ok := e.(engine.StepEnder); ok {
		return ender.EndStepsAfter(ctx, holder, func() { _, _ = io.Copy(io.Discard, os.Stdin) })
	}
	return nil
}
