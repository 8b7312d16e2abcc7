//go:build linux

package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"box/box"
)

func newDiff() *cobra.Command {
	var full, asJSON bool
	cmd := &cobra.Command{
		Use:   "diff [NAME]",
		Short: "Show what a box changed, and what of it may run on the host",
		Long: `Show a box's commits, the files that it changed, and the hosts that it reached.
A file marked ! may run on the host later. With no name, use the project's
last-used box.`,
		Example: `  box diff
  box diff shop-2 --full
  box diff shop-2 --full | git apply`,
		Args:              atMost(1),
		ValidArgsFunction: completeNames(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if full && asJSON {
				return usage("give one or the other", "both --full and --json")
			}
			name, err := nameOrLastUsed(args)
			if err != nil {
				return err
			}
			if full {
				return showPatch(cmd.Context(), name)
			}
			changes, err := box.Diff(cmd.Context(), name, reporter())
			switch {
			case err != nil:
				return err
			case asJSON:
				return printJSON(changes, "  ")
			}
			return printChanges(changes)
		},
	}
	cmd.Flags().BoolVar(&full, "full", false, "print a patch")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printChanges(c box.Changes) error {
	var hosts [][]string
	var sent int64
	for _, h := range c.Hosts {
		hosts = append(hosts, []string{h.Host, "sent " + byteCount(h.BytesSent), "received " + byteCount(h.BytesReceived)})
		sent += h.BytesSent
	}
	files := plural(len(c.Files), "changed file")
	if marked := len(markedFiles(c.Files)); marked > 0 {
		files += fmt.Sprintf(", %d of which may run on the host (!)", marked)
	}
	sections := []section{{commitsTitle(c), commitRows(c.Commits)}}
	if len(c.Refs) > 0 {
		other := section{title: "other work, not shown below; see it with git log"}
		for _, ref := range c.Refs {
			other.rows = append(other.rows, []string{ref})
		}
		sections = append(sections, other)
	}
	return printSections(append(sections,
		section{files, fileRows(c.Files)},
		section{plural(len(hosts), "host") + " contacted, " + byteCount(sent) + " sent", hosts},
	)...)
}

func commitsTitle(c box.Changes) string {
	title := plural(len(c.Commits), "commit")
	if c.Waiting {
		title += " waiting on box/" + c.Name
	}
	return title
}

func commitRows(commits []box.Commit) (rows [][]string) {
	const shortID = 10
	for _, c := range commits {
		rows = append(rows, []string{c.ID[:min(len(c.ID), shortID)], c.Subject})
	}
	return rows
}

func markedFiles(files []box.FileChange) (marked []box.FileChange) {
	for _, f := range files {
		if f.Risk != "" {
			marked = append(marked, f)
		}
	}
	return marked
}

func fileRows(files []box.FileChange) (rows [][]string) {
	for _, f := range files {
		lines := fmt.Sprintf("+%d -%d", f.Added, f.Deleted)
		if f.Ignored {
			lines = "ignored"
		} else if f.Added < 0 {
			lines = "-"
		}
		row := []string{f.Status, lines, f.Path}
		if f.Risk != "" {
			row = append(row, "! "+f.Risk)
		}
		rows = append(rows, row)
	}
	return rows
}

type section struct {
	title string
	rows  [][]string
}

func printSections(sections ...section) error {
	for _, s := range sections {
		fmt.Println(strings.ToUpper(s.title[:1]) + s.title[1:])
		for i, row := range s.rows {
			s.rows[i] = append([]string{""}, row...)
		}
		if err := printTable(s.rows); err != nil {
			return err
		}
	}
	return nil
}

func plural(n int, noun string) string {
	switch n {
	case 0:
		return "no " + noun + "s"
	case 1:
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
