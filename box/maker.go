//go:build linux

package box

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"box/box/internal/engine"
	"box/box/internal/sources"
	"box/devcontainer"
	"box/image"
	"box/image/dockerfile"
)

// A boxImage is the root of a box.
type boxImage struct {
	engine.Image
	imageFacts
	// emptyID is the proxy's image.
	emptyID string
	// uses holds its id and those of the images that it was built on.
	uses []string
	// untrusted says that the repository's own code or image went into it, so
	// the package sources that it names need consent.
	untrusted bool
	// The host image is made of folders, with covers over what is private in them.
	folders []string
	covers  []engine.Mount
}

// imageFacts are what commands need to know of the image that a box runs.
type imageFacts struct {
	Name    string
	Host    bool
	Sources sources.Sources
	// Asks are the package sources named by an image that only the repository vouches for.
	Asks    []Wish
	Runtime devcontainer.Runtime
	// Account is the devcontainer's user, if the image has it.
	Account account
	// Identity changes when the create-time commands are due again.
	Identity string
	// Bases and Inputs tell, without the engine, whether the image is still current.
	Bases  []dockerfile.Base
	Inputs string
}

// A maker finds, pulls or builds the image of a plan, on one engine.
type maker struct {
	*host
	plan *plan
	// engine is nil on bubblewrap.
	engine engine.ImageEngine
	self   binary
	// box is nil for a build ahead of time.
	box *claim
	// refresh distrusts what was pulled or built before.
	refresh bool

	img boxImage
}

func (m *maker) make(ctx context.Context) (boxImage, error) {
	if m.engine == nil {
		return m.withoutImages(ctx)
	}
	empty, err := emptyImage(ctx, m.engine)
	if err != nil {
		return boxImage{}, err
	}
	m.img = boxImage{emptyID: empty.ID}
	switch err = m.root(ctx); {
	case errors.Is(err, errNoBase), err == nil && m.plan.settings.Image == image.Host:
		err = m.useHost(empty)
	case err == nil:
		m.img.Identity = m.img.ID
		err = m.addLayers(ctx)
	}
	if err != nil {
		return boxImage{}, err
	}
	return m.img, m.describe(ctx)
}

// root gets the image that the layers go on.
func (m *maker) root(ctx context.Context) (err error) {
	p := m.plan
	var img engine.Image
	switch m.img.Name = p.settings.Image; {
	case p.settings.Image == image.Host:
		return nil
	case p.settings.Image != "":
		img, _, err = findOrPull(ctx, m.engine, p.settings.Image, m.refresh, p.Reporter)
	case !p.usesOwnImage():
		m.img.Name = image.BaseTag()
		img, err = m.baseImage(ctx, m.engine, p.Reporter)
	case p.dev.Build != nil:
		return m.buildDockerfile(ctx)
	default:
		m.img.Name = p.dev.Image
		m.img.Image, err = m.repositoryImage(ctx, p.dev.Image)
		return err
	}
	if err != nil {
		return err
	}
	m.img.Image, m.img.uses = img, []string{img.ID}
	m.img.Sources, err = m.imageSources(ctx, img.ID)
	return err
}

// repositoryImage gets an image that the repository names, and notes its package sources.
func (m *maker) repositoryImage(ctx context.Context, ref string) (engine.Image, error) {
	if err := image.CheckRef(ref); err != nil {
		return engine.Image{}, problem(withoutDevcontainer, "%s: %w", m.plan.dev.File, err)
	}
	repository := image.Repository(ref)
	wellKnown := image.WellKnown(image.Registry(repository))
	if !wellKnown {
		if err := m.plan.consent.require(ctx, Wish{"image", repository}); err != nil {
			return engine.Image{}, err
		}
	}
	img, pulled, err := findOrPull(ctx, m.engine, ref, m.refresh, m.plan.Reporter)
	if err != nil {
		return img, err
	}
	published := wellKnown && m.isPublic(ctx, ref, img, pulled)
	if wellKnown && !published {
		if err := m.plan.consent.require(ctx, Wish{"local-image", ref}); err != nil {
			return img, err
		}
	}
	found, err := m.imageSources(ctx, img.ID)
	m.img.uses = append(m.img.uses, img.ID)
	m.addSources(found, published && image.Official(repository))
	return img, err
}

// describe reads what the finished image and the devcontainer file say of a running box.
func (m *maker) describe(ctx context.Context) (err error) {
	p := m.plan
	if p.dev == nil && len(p.settings.bundles()) == 0 {
		return nil
	}
	var ignored []devcontainer.Omitted
	m.img.Runtime, ignored = p.config().Apply(m.img.Metadata)
	m.tell(ignoredNotices("ignored", ignored)...)
	if p.dev == nil || m.img.Host {
		return nil
	}
	m.img.Identity = digest(m.img.Identity + digest(p.dev.Features))
	m.img.Account, err = m.account(ctx, m.img.ID, cmp.Or(m.img.Runtime.RemoteUser, m.img.User))
	return err
}

func (m *maker) tell(notices ...string) {
	if m.box != nil {
		m.box.tell(m.plan.Reporter, notices...)
		return
	}
	for _, notice := range notices {
		m.plan.Reporter.notice(notice)
	}
}

func ignoredNotices(verb string, fields []devcontainer.Omitted) (notices []string) {
	for _, f := range fields {
		notices = append(notices, fmt.Sprintf("%s %s: %s", verb, f.Field, f.Reason))
	}
	return notices
}
