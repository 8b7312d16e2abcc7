//go:build linux

package main

import (
	"context"

	"github.com/spf13/cobra"

	"box/box/agent"
)

func newAttach() *cobra.Command {
	return awaitAgent(printAgentEvent, &cobra.Command{
		Use:   "attach [NAME]",
		Short: "Follow an agent that runs in the background",
		Long: `Show an agent's progress from its start, and then its report.

Ctrl-C stops following and leaves the agent running; box stop ends it.`,
		Example: `  box agent --detach claude "fix the flaky test"
  box attach`,
	})
}

func newWait() *cobra.Command {
	return awaitAgent(nil, &cobra.Command{
		Use:   "wait [NAME]",
		Short: "Wait for an agent, and print its report",
		Long:  "Wait for an agent, and print its report. The exit status is what box agent would have had.",
		Example: `  name=$(box agent --detach codex "update the docs")
  box wait "$name" --json | jq .result`,
	})
}

func awaitAgent(progress func(agent.Event), cmd *cobra.Command) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print the report as JSON")
	return onOneBox(cmd, func(ctx context.Context, name string) error {
		report, err := agent.Wait(ctx, name, progress)
		if err != nil {
			return err
		}
		return printAgentReport(report, *asJSON)
	})
}
