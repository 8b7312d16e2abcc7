//go:build linux

package check

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"box/box"
	"box/box/internal/probe"
	"box/box/internal/report"
)

// Limits on a probe's session, since a hostile image could be answering in the probe's place.
const (
	sessionTimeout = 2 * time.Minute
	maxOutput      = 1 << 20
	maxDetail      = 200
)

// A session is a running probe, in a box or on the host.
type session struct {
	attempts io.WriteCloser
	outcomes *json.Decoder
	// stop waits for the probe to exit.
	stop func()
	pid  int // set only for the probe on the host
	// broken is why the probe no longer answers.
	broken error
}

func (s *session) try(a probe.Attempt) (outcome probe.Outcome) {
	if s.broken == nil {
		// If this write fails, so does the read below, with a better error.
		_ = json.NewEncoder(s.attempts).Encode(a)
		if err := s.outcomes.Decode(&outcome); err != nil {
			s.broken = fmt.Errorf("the probe stopped: %w", err)
		}
	}
	if s.broken != nil {
		return probe.Outcome{Err: s.broken.Error()}
	}
	outcome.Err = clip(outcome.Err)
	return outcome
}

func (s *session) close() error {
	if s.stop != nil {
		_ = s.attempts.Close()
		s.stop()
	}
	return nil
}

func inBox(ctx context.Context, b *box.Box, args []string) *session {
	stdin, attempts := io.Pipe()
	outcomes, stdout := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		stderr := &report.Head{Limit: maxDetail}
		result, err := b.Run(ctx, box.Command{
			Args: args, Timeout: sessionTimeout, Stdin: stdin, Stdout: stdout, Stderr: stderr,
			// Keep the image's libraries out of the probe, and use few threads in case --pids is
			// low.
			Env: []string{"LD_PRELOAD=", "LD_AUDIT=", "GOMAXPROCS=1"},
		})
		_ = stdin.Close()
		stdout.CloseWithError(cmp.Or(err, result.Cause, fmt.Errorf("exit status %d: %s", result.Status, clip(stderr.String()))))
	}()
	return &session{attempts: attempts, outcomes: json.NewDecoder(io.LimitReader(outcomes, maxOutput)), stop: func() {
		_ = outcomes.Close()
		<-done
	}}
}

func onHost(ctx context.Context, args []string, attr *syscall.SysProcAttr) *session {
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	// Start a new session, so that a signal from the terminal isn't mistaken for one from a box.
	attr.Setsid = true
	cmd.Dir, cmd.Env, cmd.SysProcAttr = "/", os.Environ(), attr
	attempts, inErr := cmd.StdinPipe()
	outcomes, outErr := cmd.StdoutPipe()
	if err := cmp.Or(inErr, outErr); err != nil {
		return &session{broken: err}
	}
	if err := cmd.Start(); err != nil {
		return &session{broken: err}
	}
	return &session{attempts: attempts, outcomes: json.NewDecoder(outcomes), pid: cmd.Process.Pid, stop: func() { _ = cmd.Wait() }}
}

func clip(s string) string { return strings.ToValidUTF8(s[:min(len(s), maxDetail)], "") }
