//go:build linux

package main

import (
	"github.com/spf13/cobra"

	"box/box"
)

func newCheckpoint() *cobra.Command {
	return &cobra.Command{
		Use:   "checkpoint [NAME]",
		Short: "Record a box's files now, as the point that box undo goes back to",
		Long: `Record a box's files now. box does that itself before and after each run; use
this in the middle of a long one, so that box undo goes back only to here.`,
		Example:           "  box checkpoint shop-1",
		Args:              atMost(1),
		ValidArgsFunction: completeNames(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := nameOrLastUsed(args)
			if err != nil {
				return err
			}
			files, err := box.Checkpoint(cmd.Context(), name, reporter())
			if err == nil {
				say("recorded %s of %s", plural(files, "file"), name)
			}
			return err
		},
	}
}
