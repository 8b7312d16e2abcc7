//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"box/box"
)

func newRun(signals *signalRouter) *cobra.Command {
	var r runner
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND...",
		Short: "Run a command in the project's box",
		Long: `Run a command in the project's box, starting in the current folder.

The exit status is the command's; 128+N for a signal, 124 for a timeout, 125
if box itself failed, and 126 or 127 as in a shell.`,
		Example: `  box run -- npm test
  box run --rm --network locked --read-only --write out --timeout 30s -- ./verify.sh
  box run --hide .env --report run.json -- ./install.sh
  box run --from origin/feature -- make test
  box run --allow api.example.com --env API_KEY -- python fetch.py
  box run --image golang:1 --mount ~/datasets -- go test ./...`,
		DisableFlagsInUseLine: true,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usage("put it after --, as in: box run -- npm test; or use: box shell", "no command to run")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return r.run(cmd.Context(), signals, args) },
	}
	r.addFlags(cmd)
	cmd.Flags().BoolVar(&r.screen, "screen", false, "refuse a command line that deletes, kills, or uses disks, sudo, the network or eval")
	cmd.Flags().SetInterspersed(false) // later flags are the command's
	return cmd
}

// A runner holds the flags and logic that run, shell and agent share.
type runner struct {
	options box.Options
	timeout time.Duration
	report  string
	screen  bool
}

func (r *runner) addFlags(cmd *cobra.Command) {
	addBoxFlags(cmd, &r.options)
	flags := cmd.Flags()
	flags.BoolVar(&r.options.Remove, "rm", false, "use a new box and remove it afterwards, unless it holds work")
	addEnvFlag(cmd, &r.options)
	addRouteFlag(cmd, &r.options)
	addPortFlags(cmd, &r.options)
	flags.Func("report", "write a JSON receipt of the run to this `file`", nonEmpty(&r.report))
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if report, openErr := openReport(r.report); openErr == nil {
			_ = report.write(box.Receipt{}, err)
		}
		return cmd.Root().FlagErrorFunc()(cmd, err)
	})
	flags.Func("timeout", "end the command after this `duration`, as in 30s or 5m", text((*box.Duration)(&r.timeout)))
}

// boxOptions returns the options, with those that --timeout and --report imply.
func (r *runner) boxOptions() box.Options {
	o := r.options
	o.SetupTimeout, o.Record = r.timeout, r.report != ""
	return o
}

func (r *runner) run(ctx context.Context, signals *signalRouter, args []string) error {
	report, err := openReport(r.report)
	if err != nil {
		return err
	}
	receipt, status, err := r.runInBox(ctx, signals, args)
	if err := errors.Join(err, report.write(receipt, err)); err != nil {
		return err
	}
	return exitStatus(status)
}

func (r *runner) runInBox(ctx context.Context, signals *signalRouter, args []string) (_ box.Receipt, status int, err error) {
	if r.screen {
		if err := box.Screen(args); err != nil {
			return box.Receipt{}, 0, err
		}
	}
	b, err := box.Open(ctx, r.boxOptions())
	if err != nil {
		return box.Receipt{}, 0, err
	}
	result, err := runAttached(ctx, b, box.Command{Args: args, Timeout: r.timeout}, signals)
	if result.Cause != nil {
		printError(result.Cause)
	}
	closeErr := b.Close()
	if closeErr != nil {
		printError(closeErr)
	}
	reportRefused(b.Name(), result.Refused, r.options.Remove || r.options.SettingsFile != "")
	if closeErr != nil && result.Status == 0 && !errors.Is(closeErr, box.ErrHasWork) {
		result.Status = statusOwnFailure
	}
	return b.Receipt(), result.Status, err
}

func runAttached(ctx context.Context, b *box.Box, cmd box.Command, signals *signalRouter) (result box.Result, err error) {
	var stop func()
	cmd.Signals, stop = signals.forward()
	defer stop()
	console, err := attach(&cmd, signals)
	if err != nil {
		return result, err
	}
	defer func() { console.detach(err != nil || result.Status > 128 || result.Status == box.StatusTimeout) }()
	return b.Run(ctx, cmd)
}

func reportRefused(name string, hosts []string, byFlag bool) {
	const most = 5
	if len(hosts) == 0 {
		return
	}
	shown := hosts[:min(len(hosts), most)]
	list, remedy := strings.Join(shown, ", "), commandLine(append([]string{"allow", name}, shown...)...)
	if len(hosts) > most {
		list, remedy = fmt.Sprintf("%s and %d more", list, len(hosts)-most), "box allow "+name
	}
	if byFlag {
		remedy = "--allow " + strings.Join(shown, ",")
	}
	say("refused %s; allow with: %s", list, remedy)
}
