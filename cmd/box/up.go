//go:build linux

package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"box/box"
)

func newUp() *cobra.Command {
	var o box.Options
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Start a box, keep it running, and print its name",
		Long:  "Start a box and print its name. It runs, with whatever commands leave running in it, until box stop.",
		Example: `  box up
  name=$(box up --new --network locked) && box run --name "$name" -- make test`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			b, err := box.Open(cmd.Context(), o)
			if err != nil {
				return err
			}
			if err := errors.Join(b.Keep(cmd.Context()), b.Close()); err != nil {
				return err
			}
			_, err = fmt.Println(b.Name())
			return err
		},
	}
	addBoxFlags(cmd, &o)
	addEnvFlag(cmd, &o)
	refusePortFlags(cmd)
	return cmd
}
