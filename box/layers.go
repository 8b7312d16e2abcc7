//go:build linux

package box

import (
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"box/devcontainer"
	"box/image/feature"
)

// config is the devcontainer file, or an empty one.
func (r *request) config() *devcontainer.Config {
	if r.dev == nil {
		return &devcontainer.Config{}
	}
	return r.dev.Config
}

func (h *host) featureRequest(p *plan, files fs.FS) feature.Request {
	c := p.config()
	return feature.Request{
		Project: files, Dir: path.Dir(c.File), Features: c.Features, Order: c.InstallOrder, Lock: c.Lock,
		Bundles: p.settings.bundles(), BundleDir: h.bundleDir(),
	}
}

// addLayers puts packages, Features and bundles on the image, and gives the
// home of the devcontainer's user to the user that the box runs as.
func (m *maker) addLayers(ctx context.Context) error {
	p, info := m.plan, m.engine.Info()
	if p.dev == nil && len(p.settings.Packages)+len(p.settings.bundles()) == 0 {
		return nil
	}
	root, err := os.OpenRoot(p.files)
	if err != nil {
		return err
	}
	defer root.Close()
	files, err := p.buildFiles(ctx, root)
	if err != nil {
		return err
	}
	request := m.featureRequest(p, files)
	stamp, err := request.Stamp()
	if err != nil {
		return err
	}
	m.img.Inputs += stamp

	users, _ := p.config().Apply(m.img.Metadata)
	layers := feature.Layers{
		Base: m.img.ID, BaseUser: m.img.User, BaseMetadata: m.img.Metadata, Packages: p.settings.Packages,
		ContainerUser: cmp.Or(users.ContainerUser, m.img.User, "root"), RemoteUser: cmp.Or(users.RemoteUser, m.img.User, "root"),
		UID: info.UID, GID: info.GID, Env: p.buildEnv(), Label: m.imageLabel(),
	}
	if layers.Features, err = m.resolveFeatures(ctx, request); err != nil {
		return err
	}
	if layers.Adopt, err = m.mustAdopt(ctx, layers); err != nil {
		return err
	}
	return m.buildSteps(ctx, layers)
}

func (m *maker) resolveFeatures(ctx context.Context, request feature.Request) (features []feature.Feature, err error) {
	if len(request.Features)+len(request.Bundles) == 0 {
		return nil, nil
	}
	err = m.plan.Reporter.during("fetching Features", func(detail func(string)) error {
		features, err = feature.Store{
			Dir: filepath.Join(m.cacheDir, "features"), Refresh: m.refresh, Progress: detail,
			Permit: func(host string) error {
				if m.plan.dev == nil { // then only the user's own bundles ask
					return nil
				}
				return m.plan.consent.require(ctx, featureWishes(host)...)
			},
		}.Resolve(ctx, request)
		return err
	})
	return features, err
}

// mustAdopt spares an image a layer where the home is the box's already, or
// is root's and has nothing in it to find.
func (m *maker) mustAdopt(ctx context.Context, layers feature.Layers) (bool, error) {
	if m.plan.dev == nil {
		return false, nil
	}
	if len(layers.Features) > 0 {
		return true, nil // they may make the user, or install into the home
	}
	a, err := m.account(ctx, layers.Base, layers.RemoteUser)
	if a.Name == "" || !a.HasSh || a.UID == layers.UID {
		return false, err
	}
	built := m.plan.usesOwnImage() && m.plan.dev.Build != nil
	return a.UID != 0 || built || strings.Contains(strings.Join(m.img.Env, " "), a.Home+"/"), nil
}

// inputs is what imageFacts.Inputs would be if the image were made now.
func (h *host) inputs(p *plan, last imageFacts) (stamp string) {
	if last.Inputs == "" {
		return "" // nothing that the shape misses went into it
	}
	root, err := os.OpenRoot(p.files)
	if err != nil {
		return ""
	}
	defer root.Close()
	files := p.access.without(root)
	if p.usesOwnImage() && p.dev.Build != nil {
		stamp, _ = p.dev.dockerfileStamp(files, last.Bases) // the restart that follows says why
	}
	features, _ := h.featureRequest(p, files).Stamp()
	return stamp + features
}

// buildEnv names the host's mirrors. A build has no file of npm's settings, so its registry goes in a variable.
func (p *plan) buildEnv() []string {
	env := slices.Clone(p.sources.Env)
	for _, line := range p.sources.Npmrc {
		if url, ok := strings.CutPrefix(line, "registry="); ok {
			env = append(env, "NPM_CONFIG_REGISTRY="+url)
		}
	}
	return env
}
