//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"box/box"
	"box/box/agent"
	"box/worktree/safefile"
)

func newAgent(signals *signalRouter) *cobra.Command {
	var a agentRunner
	cmd := &cobra.Command{
		Use:   "agent AGENT [TASK|-] [flags] [-- AGENT-ARGS...]",
		Short: "Run a coding agent in a box, with its key kept outside",
		Long: `Run claude, codex, pi or an agent from your config file, with its prompts off,
on a new worktree. With a task it works unattended and then reports; - reads the
task from stdin. Without one it is interactive.

The exit status is 0 only if the agent finished; 124 for a timeout, 128+N for a
signal, and 1 for any other failure.`,
		Example: `  box agent claude "fix the flaky test"
  box agent codex --network locked --timeout 30m - <task.md
  box agent claude --here
  box agent claude --detach "port the tests to pytest"
  box agent claude --json "update the docs" -- --max-turns 20`,
		DisableFlagsInUseLine: true,
		ValidArgsFunction:     completeAgents,
		RunE: func(cmd *cobra.Command, args []string) error {
			if a.detach {
				var err error
				if a.background, err = detach(signals); a.background == nil || err != nil {
					return err
				}
			}
			if err := a.readArgs(cmd, args); err != nil {
				return err
			}
			return a.run(cmd.Context(), signals)
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&a.job.Here, "here", false, "work in the project's own folder, not on a new worktree")
	flags.Func("model", "the `model` to use, as the agent names it", nonEmpty(&a.job.Model))
	flags.BoolVarP(&a.detach, "detach", "d", false, "print the box's name and work in the background; see box attach and box wait")
	flags.BoolVar(&a.asJSON, "json", false, "print the report as JSON")
	flags.BoolVar(&a.job.RepoSettings, "repo-settings", false, "apply the repository's hooks, MCP servers and extensions for the agent")
	flags.BoolVar(&a.job.ShareLogin, "share-login", false, "let the box read a login that can't stay outside")
	a.common.addFlags(cmd)
	return cmd
}

type agentRunner struct {
	common runner
	job    agent.Job
	asJSON bool
	detach bool
	// background is set in the process that will leave the terminal.
	background *detachment
}

func completeAgents(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		names, _ = agent.Names()
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *agentRunner) readArgs(cmd *cobra.Command, args []string) (err error) {
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, a.job.Args = args[:dash], args[dash:]
	}
	switch {
	case len(args) == 0:
		return usage(`name one, as in: box agent claude "fix the flaky test"`, "no agent to run")
	case len(args) > 2:
		return usage("put the task in quotes, and the agent's own arguments after --", "unexpected argument %q", args[2])
	case a.detach && len(args) == 1:
		return usage("give a task, or - to read it from stdin", "an agent can't be interactive in the background")
	case a.detach && a.common.options.Remove:
		return usage("remove the box after box wait, with box rm", "--rm would remove the report before anyone has read it")
	case a.job.Here && (a.common.options.Worktree || a.common.options.From != ""):
		return usage("give one or the other", "--here works in place, and --worktree and --from don't")
	}
	if a.job.Agent = args[0]; len(args) == 2 {
		a.job.Task, err = readTask(cmd.Context(), args[1])
		return err
	}
	if !isTerminal(os.Stdin) || !isTerminal(os.Stdout) {
		return usage("give a task, or - to read it from stdin", "%s can't be interactive without a terminal", a.job.Agent)
	}
	return nil
}

// readTask returns the task, which it reads from stdin if the argument is "-".
func readTask(ctx context.Context, task string) (string, error) {
	const most = 8 << 20
	if task == "-" {
		if isTerminal(os.Stdin) {
			say("type the task, and end it with Ctrl-D")
		}
		// Read in the background, because a signal can't interrupt a read of stdin.
		done := make(chan error, 1)
		go func() {
			text, err := safefile.ReadAll(os.Stdin, most)
			task = string(text)
			done <- err
		}()
		select {
		case <-ctx.Done():
			return "", context.Cause(ctx)
		case err := <-done:
			if errors.Is(err, safefile.ErrTooLarge) {
				return "", usage("put the material in the project, and name its file in the task", "the task is over %d MiB", most>>20)
			} else if err != nil {
				return "", err
			}
		}
	}
	if strings.TrimSpace(task) == "" {
		return "", usage("say what the agent should do, or leave the task out to talk to it", "the task is empty")
	}
	return task, nil
}

func (a *agentRunner) run(ctx context.Context, signals *signalRouter) error {
	receipt, err := openReport(a.common.report)
	if err != nil {
		return err
	}
	job := a.job
	job.Box, job.Timeout = a.common.boxOptions(), a.common.timeout
	s, err := agent.Open(ctx, job)
	if err != nil {
		return errors.Join(err, receipt.write(box.Receipt{}, err))
	}
	if a.background != nil {
		if err := a.leave(s.Name()); err != nil {
			return errors.Join(err, s.Close())
		}
	}
	report, err := a.work(ctx, s, signals)
	if err != nil && err.Error() != report.Error {
		printError(err)
	}
	printed := printAgentReport(report, a.asJSON)
	if err := receipt.write(s.Receipt(), nil); err != nil {
		return err
	}
	return printed
}

func (a *agentRunner) leave(name string) (err error) {
	if a.asJSON {
		err = printJSON(struct {
			Box string `json:"box"`
		}{name}, "")
	} else {
		_, err = fmt.Println(name)
	}
	if err != nil {
		return err
	}
	say("%s is working in the background; follow it with: box attach %s", a.job.Agent, name)
	return a.background.leave()
}

func (a *agentRunner) work(ctx context.Context, s *agent.Session, signals *signalRouter) (agent.Report, error) {
	if a.job.Task == "" {
		return s.Interact(ctx, func(b *box.Box, cmd box.Command) (box.Result, error) { return runAttached(ctx, b, cmd, signals) })
	}
	say("%s is working in %s", a.job.Agent, s.Name())
	return s.Run(ctx, printAgentEvent)
}

// Signal lets package agent report which signal stopped the agent.
func (i interrupted) Signal() syscall.Signal { return syscall.Signal(i) }
