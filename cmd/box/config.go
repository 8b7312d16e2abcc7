//go:build linux

package main

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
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
		RunE: func(cmd *cobra.Command, _ []string) error {
			config, err := box.Resolve(cmd.Context(), o)
			if err != nil {
				return err
			}
			return show(config, asJSON, printConfig)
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
		row("devcontainer", s.Devcontainer),
		row("image", cmp.Or(c.Image, "built from "+c.Dockerfile)),
		row("packages", strings.Join(s.Packages, " ")),
		row("bundles", strings.Join(s.Bundles, " ")),
		row("data", fmt.Sprint(*s.Data)),
		row("gpu", fmt.Sprint(*s.GPU)),
		row("network", string(s.Network)),
		row("domains", strings.Join(s.Domains, " ")),
	}
	if len(c.ProjectDomains) > 0 {
		rows = append(rows, []string{"domains", strings.Join(c.ProjectDomains, " "), "box allow --project"})
	}
	rows = append(rows, row("memory", s.Memory.String()), row("cpus", cpus), row("pids", fmt.Sprint(s.Pids)), row("mounts", strings.Join(s.Mounts, " ")))
	// Few boxes have the other settings, so those are shown only if they are set.
	for _, d := range box.AllSettings() {
		if r := row(d.Key, d.Text(s)); r[2] != "default" && !slices.ContainsFunc(rows, func(shown []string) bool { return shown[0] == d.Key }) {
			rows = append(rows, r)
		}
	}
	if err := printTable(rows); err != nil {
		return err
	}
	fmt.Println()
	return printTable(slices.Concat([][]string{{"project", c.Project}, {"config file", c.File}}, routeRows(c), devcontainerRows(c)))
}

func routeRows(c box.Config) (rows [][]string) {
	for _, name := range slices.Sorted(maps.Keys(c.Routes)) {
		r := c.Routes[name]
		rows = append(rows, []string{"--route " + name, fmt.Sprintf("%s with %s: %s", r.URL, r.Secret, strings.Join(r.Allow, "; "))})
	}
	return rows
}

func devcontainerRows(c box.Config) (rows [][]string) {
	for _, ref := range c.Features {
		rows = append(rows, []string{"Feature", ref})
	}
	for _, command := range c.Setup {
		for _, step := range command.Steps {
			line, _ := strings.CutPrefix(strings.Join(step.Args, " "), "/bin/sh -c ")
			rows = append(rows, []string{"runs", command.Stage + ": " + line})
		}
	}
	for _, w := range c.Granted {
		rows = append(rows, []string{"may", w.String()})
	}
	for _, w := range c.Withheld {
		rows = append(rows, []string{"needs --trust", w.String()})
	}
	for _, o := range c.Ignored {
		rows = append(rows, []string{"ignored", o.Field + ": " + o.Reason})
	}
	for _, o := range c.Unsupported {
		rows = append(rows, []string{"unsupported", o.Field + ": " + o.Reason})
	}
	return rows
}
