//go:build linux

package build

import (
	"slices"

	"box/box/internal/engine"
	"box/box/internal/environ"
	"box/box/internal/report"
	"box/box/internal/sandbox"
	"box/box/internal/settings"
	"box/image"
	"box/worktree/hint"
)

// useHostOnBubblewrap gives the box the machine's own tools, and names what that leaves
// out. If a flag of this very command asks for an image, that is an error instead.
func (b *Builder) useHostOnBubblewrap() error {
	const next = "leave that out, or use --engine podman or docker; box doctor checks them"
	switch flags := b.Request.Flags; {
	case flags.Image != "" && flags.Image != image.Host:
		return hint.Errorf(next, "bwrap has only this machine's tools, so it can't run --image %s", flags.Image)
	case len(flags.Packages)+len(flags.Bundles) > 0:
		return NoImageError{hint.Errorf(next, "bwrap has only this machine's tools, so it can't add packages or bundles")}
	}
	b.tell(b.Request.NoImageNotices()...)
	b.mountHost()
	return nil
}

// useHost gives the box the machine's own tools, on an engine that has images.
func (b *Builder) useHost() error {
	r := b.Request
	if len(r.Flags.Packages)+len(r.Flags.Bundles) > 0 {
		const next = "choose an image with --image, or get the base image with: box build"
		return NoImageError{hint.Errorf(next, "packages and bundles need an image, and this box has the host's tools")}
	}
	if len(r.Settings.Packages)+len(settings.Bundles(r.Settings))+len(r.Devcontainer().Features) > 0 {
		b.tell(report.Noticef("host-tools", "this box has the host's tools, so no packages, bundles or Features are installed"))
	}
	b.mountHost()
	return nil
}

// mountHost makes the image out of the machine's own folders, mounted on the empty image.
func (b *Builder) mountHost() {
	var system image.System
	if b.SystemFolders != nil {
		system = b.SystemFolders()
	} else {
		system = b.Request.Host.SystemFolders(b.Plan.Mounts)
	}
	env := environ.List(system.Env)
	env.Add(b.Plan.GPU.Env...)
	env.AppendPath(b.Plan.GPU.Path...)
	b.top = engine.Image{ID: b.img.EmptyID, Env: env}
	b.img.Facts.Name, b.img.Facts.Host, b.img.Facts.Identity = image.Host, true, image.Host
	b.img.Folders = slices.Concat(system.Folders, b.Plan.GPU.Folders)
	if b.Box != nil {
		b.img.Covers = sandbox.Covers(b.Box.Box, system.Hidden)
	}
}
