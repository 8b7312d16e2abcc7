//go:build linux

package box

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strings"

	"box/box/internal/engine"
	"box/box/internal/hosts"
	"box/image"
	"box/image/dockerfile"
	"box/image/feature"
)

// buildSteps builds the packages and each Feature as an image of their own.
// Each gets its own allowlist, with the package sources of the image before it.
func (m *maker) buildSteps(ctx context.Context, layers feature.Layers) error {
	p := m.plan
	if p.usesOwnImage() && p.dev.Build != nil {
		m.img.untrusted = true
	}
	for _, step := range layers.Split() {
		// Without a devcontainer file, every Feature is one that the user's bundles depend on.
		if p.dev != nil && len(step.Features) > 0 && !isTrusted(step) {
			m.img.untrusted = true
		}
		if err := m.buildStep(ctx, step, m.allowNeeds); err != nil {
			return err
		}
		if len(step.Packages)+len(step.Features) == 0 {
			continue
		}
		found, err := m.imageSources(ctx, m.img.ID)
		if err != nil {
			return err
		}
		m.addSources(found, !m.img.untrusted)
	}
	return nil
}

// isTrusted reports whether a Feature's step runs no code of the repository's choice.
func isTrusted(step feature.Layers) bool {
	f := step.Features[0]
	return step.HasPlainUsers() && (f.IsBundle() || f.Official() != "" && f.HasPlainOptions())
}

// buildStep makes m.img the image with one more step on it. If that image must
// be built, it first calls allow, and the hosts that allow adds hold for this build only.
func (m *maker) buildStep(ctx context.Context, step feature.Layers, allow func(context.Context, feature.Layers) error) error {
	step.Base = m.img.ID
	sources, asks := m.img.Sources, m.img.Asks
	defer func() { m.img.Sources, m.img.Asks = sources, asks }()
	return m.build(ctx, step.Key(), stepName(step), func() (recipeJob, error) {
		inherited, err := m.inherited(ctx, m.img.Name, m.img.ID)
		if err != nil {
			return recipeJob{}, err
		}
		if err := dockerfile.CheckTriggers(m.img.Name, inherited.OnBuild); err != nil {
			return recipeJob{}, err
		}
		step.CA = image.CABundle()
		return recipeJob{
			BuildJob: engine.BuildJob{Dockerfile: "Dockerfile", Labels: []string{"devcontainer.metadata=" + step.Metadata()}},
			archive:  func(w io.Writer, _ *gate) error { return step.Archive(w) },
		}, allow(ctx, step)
	})
}

func stepName(step feature.Layers) string {
	switch {
	case len(step.Packages) > 0:
		return "the image's packages"
	case len(step.Features) == 0:
		return "the image's user"
	case step.Features[0].IsBundle():
		return "the bundle " + strings.TrimPrefix(step.Features[0].Ref, "bundle:")
	}
	return "the Feature " + step.Features[0].Ref
}

func needsOf(step feature.Layers) hosts.Needs {
	if len(step.Features) == 0 {
		return hosts.Needs{}
	}
	f := step.Features[0]
	return hosts.ForFeature(f.Official(), f.Version, f.Option)
}

// allowHosts lets an official Feature reach its hosts. They count as package
// sources, so a locked network and deny rules still hold.
func (m *maker) allowHosts(_ context.Context, step feature.Layers) error {
	p, needs := m.plan, needsOf(step)
	m.img.Sources.URLs = slices.Concat(m.img.Sources.URLs, needs.Downloads)
	if p.dev == nil || p.settings.Network == NetworkOpen {
		m.img.Sources.URLs = append(m.img.Sources.URLs, needs.Uploads...)
	} else if len(p.sourceWishes(needs.Uploads)) > 0 && !p.UnconfinedBuild {
		m.img.Asks = append(slices.Clip(m.img.Asks), uploadWish(step.Features[0].Official(), needs.Uploads))
	}
	return nil
}

// allowNeeds is allowHosts, plus the sources of a tool that the Feature installs
// and then uses. If neither the host nor the image has that tool to ask, it
// installs the tool alone in a throwaway image and asks it there.
func (m *maker) allowNeeds(ctx context.Context, step feature.Layers) error {
	p, needs := m.plan, needsOf(step)
	known := slices.Concat(p.sources.Tools, m.img.Sources.Tools)
	if needs.Tool != "" && !slices.Contains(known, needs.Tool) && p.settings.Network == NetworkDev && !p.UnconfinedBuild {
		if err := m.askNewTool(ctx, step, needs); ctx.Err() != nil {
			return cmp.Or(err, context.Cause(ctx))
		} else if err != nil {
			p.Reporter.notice("going on without the sources of " + needs.Tool + ": " + err.Error())
		}
	}
	return m.allowHosts(ctx, step)
}

func (m *maker) askNewTool(ctx context.Context, step feature.Layers, needs hosts.Needs) error {
	f, err := step.Features[0].WithOptions(needs.ToolOnly)
	if err != nil {
		return err
	}
	step.Features, step.Adopt = []feature.Feature{f}, false
	trial := *m
	trial.img.uses = nil // so that Prune removes the image
	if err := trial.buildStep(ctx, step, trial.allowHosts); err != nil {
		return err
	}
	found, err := m.imageSources(ctx, trial.img.ID)
	m.addSources(found, !m.img.untrusted)
	return err
}
