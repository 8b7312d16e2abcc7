//go:build linux

package box

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/image"
)

// BuildOptions say how [Build] builds.
type BuildOptions struct {
	// Args are NAME=VALUE for the base image's Containerfile, which they rebuild.
	Args []string
	// Refresh pulls images and Features again, and runs every step again.
	Refresh bool
}

// buildMark changes with each Build, so that no waiting container has an older image.
func (h *host) buildMark() string { return filepath.Join(h.cacheDir, "built") }

// Build gets the image that o leads to ready, so that a box starts at once and
// offline, and returns its name.
func Build(ctx context.Context, o Options, how BuildOptions) (name string, err error) {
	ctx = o.Reporter.watchLocks(ctx)
	h, err := newHost()
	if err != nil {
		return "", err
	}
	r, err := h.request(ctx, o)
	if err != nil {
		return "", err
	}
	if r.unreadable != nil {
		return "", r.unreadable
	}
	if r.settings.Engine == engine.Bubblewrap {
		o.Reporter.notice("there is nothing to build, as bwrap has only this machine's tools; for an image, use --engine podman or docker")
		return image.Host, nil
	}
	onBase := r.settings.Image == "" && !r.usesOwnImage()
	if len(how.Args) > 0 && !onBase {
		const hint = "leave out --image, BOX_IMAGE or the config file's image, or add --config none"
		return "", problem(hint, "build arguments are for the base image, but the image is %s", cmp.Or(r.settings.Image, "the project's own"))
	}
	if err := checkBuildArgs(how.Args); err != nil {
		return "", err
	}
	p, err := h.planImage(ctx, r)
	if err != nil {
		return "", err
	}
	self, err := findSelf()
	if err != nil {
		return "", err
	}
	err = h.withEngine(ctx, candidates(r.settings.Engine, ""), o.Reporter, func(found engine.Engine) error {
		e := found.(engine.ImageEngine)
		err := h.probe(ctx, e)
		if err == nil && onBase {
			err = h.rebuildBase(ctx, e, how, o.Reporter)
		}
		if err != nil {
			return err
		}
		m := &maker{host: h, plan: p, engine: e, self: self, refresh: how.Refresh}
		m.tell(p.notices()...)
		img, err := m.make(ctx)
		name = img.Name
		return err
	})
	if err != nil {
		return "", err
	}
	h.forgetFaults()
	if err := os.MkdirAll(h.cacheDir, 0o700); err != nil {
		return "", err
	}
	return name, disk.Replace(h.buildMark(), fmt.Appendln(nil, time.Now()))
}
