//go:build linux

package main

import (
	"slices"

	"github.com/spf13/cobra"

	"box/box"
)

func newUndo() *cobra.Command {
	var yes bool
	cmd := &cobra.Command{
		Use:   "undo [NAME]",
		Short: "Take back the last run that changed files",
		Long: `Restore the files to what they were before the box's last run that changed any.
Files that you edited since are skipped, but edits that you made during the run
count as the box's. A second undo takes back the first.

Not covered: commits, staging, files that git ignores, and files over 64 MiB.`,
		Example: `  box undo
  box undo shop-1 --yes`,
		Args:              atMost(1),
		ValidArgsFunction: completeNames(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			name, err := nameOrLastUsed(args)
			if err != nil {
				return err
			}
			var plan box.UndoPlan
			late, err := box.Undo(cmd.Context(), name, func(p box.UndoPlan) error {
				plan = p
				if err := printUndo(p); err != nil || yes || len(p.Restore)+len(p.Delete) == 0 {
					return err
				}
				question := "Take back the last run of " + name + "?"
				if p.Redo {
					question = "Take back the last undo of " + name + "?"
				}
				return confirm(cmd.Context(), question, "restored nothing", "box undo "+name+" --yes")
			}, reporter())
			if err != nil {
				return err
			}
			count := len(plan.Restore) + len(plan.Delete)
			for _, f := range late {
				if !slices.Contains(plan.Skipped, f) {
					say("skipped %s: %s", f.Path, f.Reason)
					count--
				}
			}
			say("took back %s; commits and files that git ignores are not covered", plural(count, "file"))
			return nil
		},
	}
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "don't ask")
	return cmd
}

func printUndo(p box.UndoPlan) error {
	var rows [][]string
	for _, path := range p.Restore {
		rows = append(rows, []string{"restore", path})
	}
	for _, path := range p.Delete {
		rows = append(rows, []string{"delete", path})
	}
	for _, f := range p.Skipped {
		rows = append(rows, []string{"skip", f.Path, f.Reason})
	}
	return printTable(rows)
}
