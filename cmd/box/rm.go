package main

import (
	"context"
	"errors"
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
		Long: `Remove boxes, with their containers and homes. The project is never touched.
A box that has commits of its own is kept, unless you add --force.`,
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
			err = forEach(names, func(name string) error { return box.Remove(ctx, name, force) })
			if all {
				if err := box.RemoveLeftovers(ctx); err != nil {
					return err
				}
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&all, "all", "a", false, "remove every box, of every project")
	cmd.Flags().BoolVarP(&force, "force", "f", false, "also remove boxes that have commits or are damaged")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "don't ask")
	return cmd
}

func confirmAll(ctx context.Context, count int) error {
	list, err := box.List(ctx)
	if err == nil {
		err = printBoxes(list)
	}
	if err != nil {
		return err
	}
	if !canAsk() {
		return &box.Error{Err: errors.New("removed nothing: there is no terminal to ask on"), Hint: "remove these with: box rm --all --yes"}
	}
	question := fmt.Sprintf("Remove these %d boxes?", count)
	if count == 1 {
		question = "Remove this box?"
	}
	if yes, err := confirm(ctx, question); err != nil || yes {
		return err
	}
	say("removed nothing")
	return exitStatus(statusFailure)
}
