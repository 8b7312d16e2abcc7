//go:build linux

package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"box/box"
)

func newRm() *cobra.Command {
	var all, force, yes bool
	cmd := &cobra.Command{
		Use:     "rm NAME...|--all",
		Aliases: []string{"remove"},
		Short:   "Remove boxes",
		Long: `Remove boxes, with their containers, homes and worktrees. The project's files
are never touched, and a branch that has commits stays. A box with work that the
project lacks is kept, unless you add --force; files in its worktree that git
ignores are not work.

For a week, box restore can bring back a box's commits and uncommitted files.`,
		Example: `  box rm shop-1
  box rm --all
  box rm --all --yes   # in a script`,
		ValidArgsFunction: completeNames(-1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx := cmd.Context()
			names, err := selectBoxes(cmd, args, all)
			if err == nil && all && !yes && len(names) > 0 {
				err = confirmAll(ctx, len(names))
			}
			if err != nil {
				return err
			}
			err = forEach(ctx, names, func(name string) error { return box.Remove(ctx, name, force, reporter()) })
			if all && ctx.Err() == nil {
				if err := box.RemoveLeftovers(ctx); err != nil {
					return err
				}
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "remove every box, of every project")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "also remove boxes that hold work or are damaged")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "don't ask")
	return cmd
}

func confirmAll(ctx context.Context, count int) error {
	list, err := box.List(ctx, reporter())
	if err == nil {
		err = printBoxes(list)
	}
	if err != nil {
		return err
	}
	question := fmt.Sprintf("Remove these %d boxes?", count)
	if count == 1 {
		question = "Remove this box?"
	}
	return confirm(ctx, question, "removed nothing", "box rm --all --yes")
}
