package devcontainer

import (
	"slices"
	"strings"

	"box/devcontainer/jsonc"
)

// runArgsReason explains that runArgs is ignored, and suggests box's safe equivalents of its flags.
func runArgsReason(args []jsonc.Value) string {
	var words []string
	for _, arg := range args {
		words = append(words, strings.Fields(arg.Text())...)
	}
	var flags []string
	for i, word := range words {
		name, value, joined := strings.Cut(word, "=")
		if !joined && i+1 < len(words) {
			value = words[i+1]
		}
		if flag := equivalentFlag(name, value); flag != "" && len(flags) < 10 && !slices.Contains(flags, flag) {
			flags = append(flags, flag)
		}
	}
	reason := "a project can't pass flags to the engine"
	if len(flags) > 0 {
		reason += "; use " + strings.Join(flags, ", ")
	}
	return reason
}

// equivalentFlag returns box's equivalent of an engine's flag, or "". It never includes a path from the
// file, because the project must not choose what the user pastes.
func equivalentFlag(name, value string) string {
	switch name {
	case "--gpus":
		return "--gpu"
	case "--device", "--runtime":
		if isGPU(value) {
			return "--gpu"
		}
	case "-v", "--volume", "--mount":
		return "--mount PATH"
	case "-e", "--env":
		variable, _, _ := strings.Cut(value, "=")
		return envFlag(variable)
	case "--env-file":
		return "--env NAME"
	case "-m", "--memory":
		return "--memory"
	case "--cpus":
		return "--cpus"
	case "--pids-limit":
		return "--pids"
	case "--net", "--network", "--add-host":
		return "--allow HOST"
	}
	return ""
}

// isGPU reports whether text names a GPU's device or runtime.
func isGPU(text string) bool {
	return slices.ContainsFunc([]string{"/dev/kfd", "/dev/dri", "nvidia", "amd.com/gpu"}, func(mark string) bool {
		return strings.Contains(text, mark)
	})
}
