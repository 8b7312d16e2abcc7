//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"box/box"
)

func newMerge() *cobra.Command {
	var yes bool
	var message string
	cmd := onOneBox(&cobra.Command{
		Use:   "merge [NAME]",
		Short: "Merge a box's work into your branch",
		Long: `Show a box's commits and the files that may run on the host, ask, and merge the
branch box/NAME into yours. Uncommitted work in its worktree can be committed
first. Git hooks that the box changed reach the project only this way.
A conflict changes nothing.`,
		Example: `  box merge shop-2
  box merge shop-2 --yes --message 'Fix the flaky test'`,
	}, func(ctx context.Context, name string) error {
		return merge(ctx, name, cmp.Or(message, "Work from the box "+name), yes)
	})
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "don't ask, and commit uncommitted work too")
	cmd.Flags().StringVarP(&message, "message", "m", "", "the message for that commit")
	return cmd
}

func merge(ctx context.Context, name, message string, yes bool) error {
	c, err := box.PreviewMerge(ctx, name, reporter())
	if err != nil {
		return err
	}
	commit := c.Uncommitted > 0
	if !c.Waiting && !commit && len(c.Hooks) == 0 {
		say("%s has nothing to merge; see what it changed with: box diff %[1]s", name)
		return nil
	}
	marked := markedFiles(c.Files)
	if err := printSections(
		section{commitsTitle(c.Changes), commitRows(c.Commits)},
		section{fmt.Sprintf("%s, %d of which may run on the host", plural(len(c.Files), "changed file"), len(marked)), fileRows(marked)},
	); err != nil {
		return err
	}
	if !yes {
		if commit, err = askToMerge(ctx, c); err != nil {
			return err
		}
	}
	options := box.MergeOptions{Reviewed: &c, Hooks: len(c.Hooks) > 0, Reporter: reporter()}
	if commit {
		options.Message = message
	}
	merged, err := box.Merge(ctx, name, options)
	if err != nil {
		return err
	}
	if c.Waiting || !options.Hooks {
		say("merged %s from box/%s", plural(merged, "commit"), name)
	}
	if options.Hooks {
		say("copied %s into the project", plural(len(c.Hooks), "uncommitted hook change"))
	}
	return nil
}

// askToMerge asks one question, and reports whether to commit first.
func askToMerge(ctx context.Context, c box.MergePreview) (commit bool, err error) {
	const outcome = "merged nothing"
	unattended, files := "box merge "+c.Name+" --yes", plural(c.Uncommitted, "uncommitted file")
	hooks := plural(len(c.Hooks), "uncommitted hook change")
	switch {
	case len(c.Hooks) > 0 && c.Waiting:
		return false, confirm(ctx, "Merge box/"+c.Name+", and copy "+hooks+" into the project?", outcome, unattended)
	case len(c.Hooks) > 0:
		return false, confirm(ctx, "Copy "+hooks+" into the project?", outcome, unattended)
	case c.Uncommitted <= 0:
		return false, confirm(ctx, "Merge box/"+c.Name+"?", outcome, unattended)
	case !c.Waiting || !canAsk():
		return true, confirm(ctx, "Commit "+files+" and merge?", outcome, unattended)
	}
	cancel, both := "Cancel", "Commit "+files+", then merge"
	answer, err := choose(ctx, "Merge box/"+c.Name+"?", cancel, both, "Merge only the commits")
	if err == nil && answer == cancel {
		err = declined(outcome)
	}
	return answer == both, err
}
