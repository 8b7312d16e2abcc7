//go:build linux

package main

import (
	"encoding"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"box/box"
)

// addBoxFlags adds the flags that pick and shape a box.
func addBoxFlags(cmd *cobra.Command, o *box.Options) {
	o.Reporter = reporter()
	s, flags := &o.Settings, cmd.Flags()
	flags.SortFlags = false
	flags.Func("name", "use or make the box with this `name`", nonEmpty(&o.Name))
	flags.BoolVar(&o.New, "new", false, "make another box for this project")
	flags.BoolVar(&o.Worktree, "worktree", false, "make a box with a git worktree of its own, on the branch box/NAME")
	flags.Func("from", "start the worktree at this `ref`; implies --worktree", nonEmpty(&o.From))
	flags.Func("settings", "read settings from this `file`, in box's form or srt's", nonEmpty(&o.SettingsFile))
	addImageFlags(cmd, o)
	addSwitch(cmd, &s.GPU, "gpu", "pass the GPU in, which weakens the boundary")
	flags.Func("memory", "memory limit, as a `size` (default 16g)", text(&s.Memory))
	flags.Func("cpus", "CPU limit, as a `number` such as 0.5 (default none)", func(value string) (err error) {
		if s.CPUs, err = strconv.ParseFloat(value, 64); err != nil || s.CPUs == 0 {
			return usage("give a number above zero, as in 0.5 or 2", "not a number of CPUs")
		}
		return nil
	})
	flags.Func("pids", "limit on the `number` of processes and threads (default 4096)", func(value string) (err error) {
		if s.Pids, err = strconv.ParseInt(value, 10, 64); err != nil || s.Pids == 0 {
			return usage("give a whole number of 16 or more", "not a number of processes")
		}
		return nil
	})
	flags.Func("cpu-time", "end a command that has used this `duration` of CPU time", text(&s.CPUTime))
	flags.Func("file-size", "limit on the `size` of each file written", text(&s.FileSize))
	flags.Func("upload", "limit on the `size` of all that is sent to each host", text(&s.Upload))
	addSwitch(cmd, &s.ReadOnly, "read-only", "make the project read-only")
	flags.StringArrayVar(&s.Write, "write", nil, "with --read-only, leave this `path` writable; repeatable")
	flags.StringArrayVar(&s.Protect, "protect", nil, "make this `path` or glob read-only; repeatable")
	flags.StringArrayVar(&s.Hide, "hide", nil, "make this `path` or glob unreadable; repeatable")
	flags.StringArrayVar(&s.Mounts, "mount", nil, "show a host `path` read-only, or writable as PATH:rw; repeatable")
	flags.BoolVar(&o.SkipSetup, "skip-setup", false, "don't run the devcontainer's lifecycle commands")

	complete(cmd, "name", completeNames(1))
}

// addImageFlags adds the flags that decide a box's image, and what building it may reach.
func addImageFlags(cmd *cobra.Command, o *box.Options) {
	s, flags := &o.Settings, cmd.Flags()
	flags.SortFlags = false
	addEngineFlag(cmd, &s.Engine)
	flags.Func("image", "container `image`, or host for this machine's own tools", nonEmpty(&s.Image))
	flags.Func("config", "the devcontainer.json `file` to use, its folder, or none", nonEmpty(&s.Devcontainer))
	addConsentFlag(cmd, o)
	flags.Func("package", "add the system package `name` to the image; repeatable", commaList(&s.Packages))
	flags.Func("bundle", "add the bundle of tools `name` to the image; repeatable", commaList(&s.Bundles))
	addSwitch(cmd, &s.Data, "data", "read your private Hugging Face data, and add the tools for tables and plots")
	flags.BoolVar(&o.UnconfinedBuild, "unconfined-build", false, "let the steps of an image build use your network")
	flags.Func("network", "`preset`: locked, dev (the default) or open", nonEmpty((*string)(&s.Network)))
	flags.Func("allow", "also allow this `host`; repeatable", func(value string) error {
		if strings.Contains(value, "://") { // a URL may have commas of its own
			s.Domains = append(s.Domains, value)
			return nil
		}
		return commaList(&s.Domains)(value)
	})
	flags.Func("deny", "refuse this `host`, whatever allows it; repeatable", commaList(&s.Deny))

	complete(cmd, "image", words("host"))
	complete(cmd, "network", words("locked", "dev", "open"))
	complete(cmd, "package", cobra.NoFileCompletions)
	complete(cmd, "bundle", func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return box.Bundles(), cobra.ShellCompDirectiveNoFileComp
	})
}

// addSwitch adds a flag that can be on, off as --name=false, or left to the next source.
func addSwitch(cmd *cobra.Command, target **bool, name, help string) {
	cmd.Flags().BoolFunc(name, help, func(value string) error {
		on, err := strconv.ParseBool(value)
		if err != nil {
			return usage("write --"+name+" or --"+name+"=false", "not true or false")
		}
		*target = &on
		return nil
	})
}

func text(target encoding.TextUnmarshaler) func(string) error {
	return func(value string) error { return target.UnmarshalText([]byte(value)) }
}

func commaList(target *[]string) func(string) error {
	return func(value string) error {
		*target = append(*target, strings.Split(value, ",")...)
		return nil
	}
}

func addEnvFlag(cmd *cobra.Command, o *box.Options) {
	cmd.Flags().StringArrayVarP(&o.Env, "env", "e", nil, "set `NAME=VALUE`, or pass on NAME; repeatable")
}

func addRouteFlag(cmd *cobra.Command, o *box.Options) {
	cmd.Flags().Func("route", "use the credential route with this `name` in your config file; repeatable", commaList(&o.UseRoutes))
	complete(cmd, "route", func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		config, _ := box.Resolve(cmd.Context(), box.Options{Settings: box.Settings{Devcontainer: box.NoDevcontainer}})
		return slices.Sorted(maps.Keys(config.Routes)), cobra.ShellCompDirectiveNoFileComp
	})
}

func addEngineFlag(cmd *cobra.Command, engine *string) {
	cmd.Flags().Func("engine", "`engine`: podman, docker or bwrap (default: the first that works)", nonEmpty(engine))
	complete(cmd, "engine", words("podman", "docker", "bwrap"))
}

// nonEmpty keeps an unset shell variable from quietly meaning the default.
func nonEmpty(target *string) func(string) error {
	return func(value string) error {
		if *target = value; value == "" {
			return usage("give a value, or leave the flag out", "it is empty")
		}
		return nil
	}
}

func complete(cmd *cobra.Command, flag string, with cobra.CompletionFunc) {
	if err := cmd.RegisterFlagCompletionFunc(flag, with); err != nil {
		panic(fmt.Sprint("completion for --", flag, ": ", err))
	}
}

func words(choices ...string) cobra.CompletionFunc {
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// completeNames offers box names for the first limit arguments, or for all if that is negative.
func completeNames(limit int) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		names, _ := box.Names()
		return slices.DeleteFunc(names, func(name string) bool {
			return len(args) == limit || !strings.HasPrefix(name, prefix) || slices.Contains(args, name)
		}), cobra.ShellCompDirectiveNoFileComp
	}
}

// nameOrLastUsed returns the first of args, or the project's last-used box.
func nameOrLastUsed(args []string) (string, error) {
	if len(args) > 0 {
		return args[0], nil
	}
	return box.LastUsed("")
}
