package devcontainer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"box/worktree/hint"
)

// serviceFields are ignored because they would reach the host or give the box more access.
var serviceFields = []Omitted{
	{"privileged", noPrivileges},
	{"cap_add", noPrivileges},
	{"security_opt", noPrivileges},
	{"group_add", noPrivileges},
	{"sysctls", noPrivileges},
	{"pid", noPrivileges},
	{"ipc", noPrivileges},
	{"userns_mode", noPrivileges},
	{"network_mode", noNetwork},
	{"extra_hosts", noNetwork},
	{"ports", noPorts},
	{"env_file", "such files hold secrets; pass a variable to a command with --env NAME"},
	{"secrets", noMounts},
	{"configs", noMounts},
	{"volumes_from", noMounts},
	{"devices", "a box gets no devices; for a GPU, pass --gpu"},
	{"gpus", noGPU},
	{"runtime", "box chooses the runtime; for a GPU, pass --gpu"},
	{"deploy.resources.reservations.devices", noGPU},
	{"deploy.resources.limits.memory", noMemory},
	{"deploy.resources.limits.cpus", noCPUs},
	{"mem_limit", noMemory},
	{"cpus", noCPUs},
	{"entrypoint", noEntrypoint},
	{"build.ssh", noBuildFlags},
	{"build.secrets", noBuildFlags},
	{"build.network", noBuildFlags},
	{"build.privileged", noBuildFlags},
	{"build.entitlements", noBuildFlags},
	{"build.additional_contexts", noBuildFlags},
	{"build.cache_from", noCache},
}

func (c *compose) readService(name string) projectMount {
	if builds := field(c.layers, "build"); len(builds) > 0 {
		c.readServiceBuild(builds)
	} else if c.config.Image = c.text(last(field(c.layers, "image")).node, "image"); c.config.Image == "" {
		c.decode.fail(last(c.layers), hint.With(fmt.Errorf("service %q has no build, and no image without the host's variables", name), chooseImageHint))
	}
	user := last(field(c.layers, "user"))
	c.config.service = entry{
		containerUser: c.decode.user(user, "user", c.text(user.node, "user")),
		containerEnv:  c.settings(field(c.layers, "environment"), "environment"),
	}
	prefix := "services." + name + "."
	for _, f := range serviceFields {
		values := c.layers
		for key := range strings.SplitSeq(f.Field, ".") {
			values = field(values, key)
		}
		if !last(values).isEmpty() {
			c.decode.ignore(prefix+f.Field, f.Reason)
		}
	}
	return c.readVolumes(prefix + "volumes")
}

func (c *compose) readServiceBuild(builds []layer) {
	context := layer{dir: builds[0].dir}
	for _, build := range builds {
		if build.isScalar() {
			context = build
		} else if v := build.get("context"); !v.isNull() {
			context = layer{v, build.dir}
		}
	}
	if inline := last(field(builds, "dockerfile_inline")); !inline.isEmpty() {
		c.decode.fail(inline, hint.With(errors.New("box can't build from dockerfile_inline"), "move it to a file, and name that in build.dockerfile"))
	}
	written := c.text(context.node, "build.context")
	if strings.Contains(written, "://") || strings.HasPrefix(written, "git@") || strings.HasPrefix(written, "~") {
		c.decode.fail(context, fmt.Errorf("the build context %s %w", written, errOutside))
	}
	dockerfile := last(field(builds, "dockerfile")).node
	folder := c.files.join(context.dir, written)
	file := c.files.join(folder, cmp.Or(c.text(dockerfile, "build.dockerfile"), "Dockerfile"))
	c.config.Build = c.decode.checkBuild(c.files, cmp.Or(dockerfile, context.node, builds[0].node), file, cmp.Or(context.node, builds[0].node), folder)
	c.config.Build.Args = buildArgs(c.settings(field(builds, "args"), "build.args"))
	c.config.Build.Target = c.text(last(field(builds, "target")).node, "build.target")
}

// settings reads variables from mappings, or from lists of NAME=VALUE. In Compose, a name with no value
// takes the host's value; here it is reported and left unset.
func (c *compose) settings(layers []layer, field string) []Variable {
	var all []Variable
	add := func(at node, name, value string, given bool) {
		switch {
		case !c.decode.checkName(at, field, name):
		case given:
			all = append(all, Variable{Name: name, Value: value})
		default:
			c.decode.ignore("${"+name+"}", hostVariableReason(name))
			all = append(all, Variable{Name: name, Unset: true})
		}
	}
	for _, l := range layers {
		if l.isScalar() {
			c.decode.fail(l, errors.New(field+" must be a mapping or a list"))
		}
		for _, p := range l.pairs() {
			add(p.value, p.key, c.text(p.value, field+"."+p.key), !p.value.isNull())
		}
		for _, element := range l.elements() {
			name, value, given := strings.Cut(c.text(element, "an entry of "+field), "=")
			add(element, name, value, given)
		}
	}
	return slices.DeleteFunc(lastValues(all), func(v Variable) bool { return v.Unset })
}

const maxVolumes = 64

// readVolumes returns the mount of the project itself, and ignores the others.
func (c *compose) readVolumes(name string) projectMount {
	var mount projectMount
	for _, volumes := range field(c.layers, "volumes") {
		elements := volumes.elements()
		// Aliases can make a list of long entries out of a short file.
		for _, v := range elements[:min(len(elements), maxVolumes)] {
			// Don't report host variables here. Passing one with --env would not change the mounts.
			text := func(n node) string { return c.interpolate(n, func(string) {}) }
			source, rest, _ := strings.Cut(text(v), ":")
			target, _, _ := strings.Cut(rest, ":")
			if !v.isScalar() {
				source, target = text(v.get("source")), text(v.get("target"))
			}
			isPath := strings.HasPrefix(source, ".") || strings.HasPrefix(source, "/")
			if isPath && mount.target == "" && c.files.join(volumes.dir, source) == "." {
				mount = projectMount{name, target}
			} else {
				c.decode.ignore(name, noMounts)
			}
		}
	}
	return mount
}
