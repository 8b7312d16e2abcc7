//go:build linux

package agent

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"box/box"
	"box/worktree/hint"
)

// An Event is one step of an agent's work. Its text comes from the agent.
type Event struct {
	Time time.Time `json:"time"`
	// Kind is "message", "tool", or "log" for whatever else the program says.
	Kind string `json:"kind"`
	Text string `json:"text"`
}

const (
	kindMessage = "message"
	kindTool    = "tool"
	kindLog     = "log"
)

// Run gives the agent its task, waits for it, and closes the box. If the agent fails or ctx is
// cancelled, the report says so and the error is nil. progress may be nil.
func (s *Session) Run(ctx context.Context, progress func(Event)) (Report, error) {
	if strings.TrimSpace(s.job.Task) == "" {
		return Report{}, errors.Join(hint.Errorf("say what the agent should do", "the task is empty"), s.Close())
	}
	var mu sync.Mutex
	t := &transcript{emit: func(kind, text string) {
		e := Event{time.Now().UTC(), kind, clip(strings.TrimSpace(text), maxEvent)}
		if e.Text == "" {
			return
		}
		if s.journal.add(e); progress != nil {
			progress(e)
		}
	}}
	parse := parsers[s.row.Output]
	stdout := &lines{mu: &mu, each: func(line []byte) { parse(t, line) }}
	stderr := &lines{mu: &mu, each: t.log}
	cmd := s.command(true)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(s.job.Task), stdout, stderr

	end := ending{started: time.Now()}
	watched, stop := s.watchProvider(ctx, end.started, func(text string) {
		mu.Lock()
		defer mu.Unlock()
		t.emit(kindLog, text)
	})
	end.result, end.err = s.box.Run(watched, cmd)
	stop()
	stdout.flush()
	stderr.flush()
	t.finished = t.finished || s.row.Output == "text"
	report, err := s.finish(ctx, end, t)
	return report, errors.Join(err, s.journal.finish(report))
}

// Interact calls run, which must connect the agent's interactive interface to a terminal. It then
// closes the box. The report has no result, tokens or cost.
func (s *Session) Interact(ctx context.Context, run func(*box.Box, box.Command) (box.Result, error)) (Report, error) {
	end := ending{started: time.Now()}
	end.result, end.err = run(s.box, s.command(false))
	return s.finish(ctx, end, &transcript{finished: true})
}

// args returns the arguments that box passes to the agent, with variables not yet expanded.
func (s *Session) args(unattended bool) []string {
	r := s.row
	when := func(condition bool, args ...string) []string {
		if condition {
			return args
		}
		return nil
	}
	namesModel := s.job.Model != "" || slices.Contains(s.job.Args, r.ModelFlag)
	return slices.Concat(r.Command[1:], when(unattended, r.TaskArgs...), when(namesModel, s.login.modelArgs...),
		when(!s.job.RepoSettings, r.IsolateArgs...), when(s.job.RepoSettings, r.RepoArgs...),
		when(s.locked, r.LockedArgs...), when(s.job.Model != "", r.ModelFlag))
}

func (s *Session) command(unattended bool) box.Command {
	cmd := box.Command{Args: slices.Clone(s.program), Env: s.login.env(s.row), Timeout: s.job.Timeout}
	for _, arg := range s.args(unattended) {
		cmd.Args = append(cmd.Args, s.values.expand(arg, verbatim))
	}
	if s.job.Model != "" {
		cmd.Args = append(cmd.Args, s.job.Model)
	}
	cmd.Args = slices.Concat(cmd.Args, s.prepared, s.job.Args)
	for _, pair := range s.row.Env {
		cmd.Env = append(cmd.Env, s.values.expand(pair, verbatim))
	}
	if shared := s.login.shared; shared != nil && shared.fileEnv != "" {
		cmd.Env = append(cmd.Env, shared.fileEnv+"="+s.sharedFile)
	}
	// The user's variables come last, so that they override box's.
	cmd.Env = append(cmd.Env, s.job.Box.Env...)
	return cmd
}
