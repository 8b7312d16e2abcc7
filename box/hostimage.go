//go:build linux

package box

import (
	"context"
	"slices"
	"strings"

	"box/box/internal/engine"
	"box/box/internal/inside"
	"box/image"
)

// withoutImages gives a box on bubblewrap the host image, and names what that
// leaves out. What this very command asks for is an error instead.
func (m *maker) withoutImages(ctx context.Context) (boxImage, error) {
	const hint = "leave that out, or use --engine podman or docker; box doctor checks them"
	switch asked := m.plan.Settings; {
	case asked.Image != "" && asked.Image != image.Host:
		return boxImage{}, problem(hint, "bwrap has only this machine's tools, so it can't run --image %s", asked.Image)
	case len(asked.Packages)+len(asked.Bundles) > 0:
		return boxImage{}, inside.NoImageError{Err: problem(hint, "bwrap has only this machine's tools, so it can't add packages or bundles")}
	}
	if notice := m.plan.imagePartsNotice(); notice != "" {
		m.tell(notice)
	}
	m.mountHost(engine.Image{})
	return m.img, m.describe(ctx)
}

// imagePartsNotice names all that is asked for and only an image can give, if there is any.
func (r *request) imagePartsNotice() string {
	var parts []string
	add := func(kind string, names ...string) {
		if len(names) > 0 {
			parts = append(parts, kind+" "+strings.Join(names, ", "))
		}
	}
	switch {
	case r.settings.Image != "" && r.settings.Image != image.Host:
		add("the image", r.settings.Image)
	case r.usesOwnImage() && r.dev.Build != nil:
		add("the Dockerfile of", r.dev.File)
	case r.usesOwnImage():
		add("the image", r.dev.Image)
	}
	var features []string
	for _, f := range r.config().Features {
		features = append(features, f.Ref)
	}
	add("Features", features...)
	add("packages", r.settings.Packages...)
	add("bundles", r.settings.bundles()...)
	if len(parts) == 0 {
		return ""
	}
	return "not applied, as bwrap has only this machine's tools: " + strings.Join(parts, "; ")
}

func (m *maker) useHost(empty engine.Image) error {
	p := m.plan
	if asked := p.Settings; len(asked.Packages)+len(asked.Bundles) > 0 {
		const hint = "choose an image with --image, or get the base image with: box build"
		return inside.NoImageError{Err: problem(hint, "packages and bundles need an image, and this box has the host's tools")}
	}
	if s := p.settings; len(s.Packages)+len(s.bundles()) > 0 || p.dev != nil && len(p.dev.Features) > 0 {
		m.tell("this box has the host's tools, so no packages, bundles or Features are installed")
	}
	m.mountHost(empty)
	return nil
}

// mountHost makes the image out of the machine's own folders.
func (m *maker) mountHost(empty engine.Image) {
	p := m.plan
	var system image.System
	if m.box != nil && m.box.hostSystem != nil {
		system = m.box.hostSystem()
	} else {
		system = m.findSystem(p.mounts)
	}
	env := environment(system.Env)
	env.add(p.gpu.Env...)
	env.appendPath(p.gpu.Path...)
	m.img.Image, m.img.Name = engine.Image{ID: empty.ID, Env: env}, image.Host
	m.img.Host, m.img.Identity, m.img.folders = true, image.Host, slices.Concat(system.Folders, p.gpu.Folders)
	if m.box != nil {
		m.img.covers = m.box.covers(system.Hidden)
	}
}
