package devcontainer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"box/worktree/hint"
)

// serviceFields are ignored in every service, because they would reach the host or give it more access.
var serviceFields = []Omitted{
	{"privileged", noPrivileges},
	{"cap_add", noPrivileges},
	{"security_opt", noPrivileges},
	{"group_add", noPrivileges},
	{"sysctls", noPrivileges},
	{"pid", noPrivileges},
	{"ipc", noPrivileges},
	{"userns_mode", noPrivileges},
	{"extra_hosts", noNetwork},
	{"ports", noServicePorts},
	{"secrets", noConfigs},
	{"configs", noConfigs},
	{"volumes_from", noMounts},
	{"devices", "a box gets no devices; for a GPU, pass --gpu"},
	{"gpus", noGPU},
	{"runtime", "box chooses the runtime; for a GPU, pass --gpu"},
	{"deploy.resources.reservations.devices", noGPU},
	{"deploy.resources.limits.memory", noMemory},
	{"deploy.resources.limits.cpus", noCPUs},
	{"mem_limit", noMemory},
	{"cpus", noCPUs},
	{"build.ssh", noBuildFlags},
	{"build.secrets", noBuildFlags},
	{"build.network", noBuildFlags},
	{"build.privileged", noBuildFlags},
	{"build.entitlements", noBuildFlags},
	{"build.additional_contexts", noBuildFlags},
	{"build.cache_from", noCache},
}

// readOwnService reads the service that the box stands in for.
func (c *compose) readOwnService(name string) ownMounts {
	layers := c.layersOf(name)
	c.config.Image, c.config.Build = c.readImage(name, chooseImageHint)
	c.config.service = entry{containerUser: c.readUser(layers), containerEnv: c.readEnvironment(name)}
	c.ignoreFields(name, append(slices.Clip(serviceFields), Omitted{Field: "entrypoint", Reason: noEntrypoint}))
	return c.readOwnMounts(name)
}

func (c *compose) ignoreFields(name string, fields []Omitted) {
	layers, prefix := c.layersOf(name), "services."+name+"."
	for _, f := range fields {
		if !last(field(layers, f.Field)).isEmpty() {
			c.decode.ignore(prefix+f.Field, f.Reason)
		}
	}
	if c.scalar(layers, "network_mode") == "host" {
		c.decode.ignore(prefix+"network_mode", noNetwork)
	}
}

func (c *compose) readUser(layers []layer) string {
	user := last(field(layers, "user"))
	return c.decode.user(user, "user", c.text(user.node, "user"))
}

// readImage returns a service's image or its build. next is the hint if it has neither.
func (c *compose) readImage(name, next string) (string, *Build) {
	layers := c.layersOf(name)
	if builds := field(layers, "build"); len(builds) > 0 {
		return "", c.readBuild(builds)
	}
	image := c.scalar(layers, "image")
	if image == "" {
		c.decode.fail(last(layers), hint.With(fmt.Errorf("service %q has no build, and no image without the host's variables", name), next))
	}
	return image, nil
}

func (c *compose) readBuild(builds []layer) *Build {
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
	if isRemote(written) {
		c.decode.fail(context, fmt.Errorf("the build context %s %w", written, errOutside))
	}
	dockerfile := last(field(builds, "dockerfile")).node
	folder := c.files.join(context.dir, written)
	file := c.files.join(folder, cmp.Or(c.text(dockerfile, "build.dockerfile"), "Dockerfile"))
	build := c.decode.checkBuild(c.files, cmp.Or(dockerfile, context.node, builds[0].node), file, cmp.Or(context.node, builds[0].node), folder)
	build.Args = buildArgs(c.settings(nil, field(builds, "args"), "build.args"))
	build.Target = c.scalar(builds, "target")
	return build
}
