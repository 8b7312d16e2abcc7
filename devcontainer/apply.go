package devcontainer

import (
	"cmp"
	"slices"

	"box/devcontainer/jsonc"
)

const labelName = "devcontainer.metadata"

// Apply merges label, an image's devcontainer.metadata, with the file. The file takes precedence. Apply
// also returns the label's fields that were ignored or couldn't be read. The file's own ignored fields
// are in Ignored.
//
// With no file and no label, Apply returns the zero Runtime, which has no shell probe.
func (c *Config) Apply(label string) (Runtime, []Omitted) {
	fromLabel, ignored := c.readLabel(label)
	var rt Runtime
	probe := "none"
	if c.File != "" || len(fromLabel) > 0 {
		probe = defaultProbe
	}
	// As in the CLI, both the label and the file override the Compose service.
	for _, e := range slices.Concat([]entry{c.service}, fromLabel, []entry{c.own}) {
		rt.ContainerUser = cmp.Or(e.containerUser, rt.ContainerUser)
		rt.RemoteUser = cmp.Or(e.remoteUser, rt.RemoteUser)
		rt.ContainerEnv = append(rt.ContainerEnv, e.containerEnv...)
		rt.RemoteEnv = append(rt.RemoteEnv, e.remoteEnv...)
		rt.Commands = append(rt.Commands, e.commands...)
		rt.Volumes = append(rt.Volumes, e.volumes...)
		rt.WaitFor = cmp.Or(e.waitFor, rt.WaitFor)
		probe = cmp.Or(e.probe, probe)
	}
	rt.RemoteUser = cmp.Or(rt.RemoteUser, rt.ContainerUser)
	rt.ContainerEnv, rt.RemoteEnv = lastValues(rt.ContainerEnv), lastValues(rt.RemoteEnv)
	rt.Volumes = lastWins(rt.Volumes, func(v Volume) string { return v.Target })
	rt.EnvFiles, rt.Hostname, rt.LocalNames = c.own.envFiles, c.own.hostname, c.own.localNames
	rt.Probe = probeFlags[probe]
	slices.SortStableFunc(rt.Commands, func(a, b Command) int {
		return slices.Index(stages, a.Stage) - slices.Index(stages, b.Stage)
	})
	return rt, ignored
}

func (c *Config) readLabel(label string) ([]entry, []Omitted) {
	d := decoder{variables: c.variables(), project: c.project, views: []view{{c.Workspace.Mount, "."}}}
	root, err := jsonc.Parse(labelName, []byte(label))
	if err != nil {
		d.ignore(labelName, "the image's label can't be read: "+err.Error())
	}
	var entries []entry
	for _, v := range list(root) {
		if len(d.ignored) > maxOmissions {
			break
		}
		from := "the image"
		d.origin, d.err = from, nil
		if id := v.Get("id").Text(); id != "" {
			from, d.origin = id, "Feature "+id
		}
		d.members(v, "an entry")
		entries = append(entries, d.entry(v, from))
		d.ignoreHostFields(v)
		d.ignorePrivileges(readPrivileges(v))
		if !isEmpty(v.Get("forwardPorts")) {
			d.ignore("forwardPorts", noPorts)
		}
		if needsGPU(v) {
			d.ignore("hostRequirements.gpu", noGPU)
		}
		if !isEmpty(v.Get("entrypoint")) {
			d.ignore("entrypoint", noEntrypoint)
		}
		if d.err != nil {
			d.ignore(labelName, d.err.Error())
		}
	}
	return entries, d.ignored
}
