package devcontainer

import (
	"slices"
	"strings"
)

// Harmless reports whether a project builds and runs the same without the field. Only a few known cases are.
func (o Omitted) Harmless() bool {
	return slices.ContainsFunc([]string{noCache, noMemory, noCPUs, noAttaching, noSiblings, noServicePorts, hostGateway, ownLimits, noClock, optionalGPU, usesDefault, noSuchField, emptyFile},
		func(reason string) bool { return strings.Contains(o.Reason, reason) })
}

// Flag returns the flag of box's that Reason names, or "". No text of the project's is in it but a variable's name.
func (o Omitted) Flag() string {
	if name, ok := strings.CutPrefix(o.Field, "${"); ok {
		return envFlag(strings.TrimPrefix(strings.TrimSuffix(name, "}"), "localEnv:"))
	}
	for _, flag := range []string{
		"--mount PATH", "--publish PORT", "--host-port PORT", "--allow HOST", "--env NAME", "--env-file FILE", "--gpu", "--memory", "--cpus", "--pids", "--sudo",
	} {
		if strings.Contains(o.Reason, flag) {
			return flag
		}
	}
	return ""
}
