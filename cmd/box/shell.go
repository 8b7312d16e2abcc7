//go:build linux

package main

import (
	"strings"

	"github.com/spf13/cobra"
)

func newShell(signals *signalRouter) *cobra.Command {
	var r runner
	cmd := &cobra.Command{
		Use:   "shell",
		Short: "Open a shell in the project's box",
		Long:  "Open bash, or else sh, in the project's box. A second shell joins the first.",
		Example: `  box shell
  box shell --name scratch --image ubuntu:24.04`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 {
				return usage("pick a box with --name "+args[0]+", or run a command with: box run -- "+strings.Join(args, " "), "unexpected argument %q", args[0])
			}
			return r.run(cmd.Context(), signals, nil)
		},
	}
	r.addFlags(cmd)
	return cmd
}
