//go:build linux

package main

import (
	"cmp"
	"strconv"

	"github.com/spf13/cobra"

	"box/box"
)

func newLs() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "ls",
		Aliases: []string{"list", "ps"},
		Short:   "List boxes",
		Example: `  box ls
  box ls --json | jq -r '.[] | select(.commits > 0) | .name'`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			list, err := box.List(cmd.Context(), reporter())
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(list, "  ")
			case len(list) == 0:
				say("no boxes yet; make one with: box shell")
				return nil
			}
			return printBoxes(list)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printBoxes(list []box.Info) error {
	count := func(n int) string {
		if n < 0 {
			return "-"
		}
		return strconv.Itoa(n)
	}
	rows := [][]string{{"NAME", "STATE", "ENGINE", "BRANCH", "COMMITS", "CHANGED", "PROJECT"}}
	for _, b := range list {
		rows = append(rows, []string{b.Name, string(b.State), cmp.Or(b.Engine, "-"), cmp.Or(b.Branch, "-"), count(b.Commits), count(b.ChangedFiles), b.Project})
	}
	return printTable(rows)
}
