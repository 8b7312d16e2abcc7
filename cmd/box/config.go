package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"box/box"
)

func newConfig() *cobra.Command {
	var o box.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Show the settings that a box would get, and where they come from",
		Long:  "Show the settings that a box would get, and where they come from. It starts nothing and needs no engine.",
		Example: `  box config
  box config --name shop-1
  box config --network locked --json`,
		Args:              atMost(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			config, err := box.Resolve(o)
			if err != nil {
				return err
			}
			if asJSON {
				return printJSON(config, "  ")
			}
			return printConfig(config)
		},
	}
	addBoxFlags(cmd, &o)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

func printConfig(c box.Config) error {
	s := c.Settings
	row := func(key, value string) []string {
		return []string{key, cmp.Or(value, "none"), cmp.Or(strings.Join(c.Origins[key], ", "), "default")}
	}
	var cpus string
	if s.CPUs != 0 {
		cpus = fmt.Sprint(s.CPUs)
	}
	rows := [][]string{
		{"SETTING", "VALUE", "FROM"},
		row("engine", cmp.Or(s.Engine, "podman, else docker")),
		row("image", c.Image),
		row("network", string(s.Network)),
		row("domains", strings.Join(s.Domains, " ")),
	}
	if len(c.ProjectDomains) > 0 {
		rows = append(rows, []string{"domains", strings.Join(c.ProjectDomains, " "), "box allow --project"})
	}
	rows = append(rows, row("memory", s.Memory.String()), row("cpus", cpus), row("pids", fmt.Sprint(s.Pids)), row("mounts", strings.Join(s.Mounts, " ")))
	if err := printTable(rows); err != nil {
		return err
	}
	fmt.Println()
	rows = [][]string{{"project", c.Project}, {"config file", c.File}}
	for _, omitted := range append(c.Ignored, c.Unsupported...) {
		rows = append(rows, []string{"ignored", omitted.Field + ": " + omitted.Reason})
	}
	return printTable(rows)
}
