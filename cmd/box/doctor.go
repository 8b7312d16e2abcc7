//go:build linux

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"box/box"
)

func newDoctor() *cobra.Command {
	var chosen box.Settings
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check this machine, and name the command that fixes each problem",
		Example: `  box doctor
  box doctor --engine docker`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			diagnosis, err := box.Doctor(cmd.Context(), chosen.Engine)
			if err != nil {
				return err
			}
			var rows [][]string
			for _, f := range diagnosis.Findings {
				rows = append(rows, []string{string(f.Health), f.Name, f.Detail})
				if f.Fix != "" {
					rows = append(rows, []string{"", "", "fix: " + f.Fix})
				}
			}
			if err := printTable(rows); err != nil {
				return err
			}
			if diagnosis.Engine == "" {
				fmt.Println("\nNo box can start here yet.")
				return exitStatus(statusFailure)
			}
			_, err = fmt.Printf("\nBoxes start here, on %s.\n", diagnosis.Engine)
			return err
		},
	}
	addSettingFlags(cmd, &chosen, func(d box.Setting) bool { return d.Key == "engine" })
	complete(cmd, "engine", completeEngines)
	return cmd
}
