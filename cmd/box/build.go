package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"box/box"
)

func newBuild() *cobra.Command {
	o := box.Options{Reporter: reporter()}
	var args []string
	cmd := &cobra.Command{
		Use:   "build",
		Short: "Build the base image, or pull another, ahead of time",
		Long: `Build the base image if it is missing, and print its name. After a failed
build, boxes use --image host until this succeeds.`,
		Example: `  box build
  box build --build-arg BASE_IMAGE=mirror.example.com/ubuntu:24.04
  box build --image python:3`,
		Args:              atMost(0),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			image, err := box.Build(cmd.Context(), o, args)
			if err == nil {
				_, err = fmt.Println(image)
			}
			return err
		},
	}
	addImageFlags(cmd, &o)
	cmd.Flags().StringArrayVar(&args, "build-arg", nil, "`NAME=VALUE` for the base image's Containerfile; repeatable")
	return cmd
}
