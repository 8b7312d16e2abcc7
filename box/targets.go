//go:build linux

package box

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"box/box/internal/disk"
	"box/box/internal/engine"
)

// engineTargets are where engines mount things of their own.
var engineTargets = []string{"/dev", "/etc/hostname", "/proc", "/run/.containerenv", "/run/secrets", "/sys"}

// targets returns the mount points that lie in the image, and not in another
// mount. A symlink on the way to one could steer the cover off .git, or put
// another program in the guest's place.
func targets(spec engine.Spec) []string {
	all := slices.Concat(engineTargets, spec.Scratch)
	for _, m := range spec.Mounts {
		all = append(all, m.Target)
	}
	all = union(all)
	return slices.DeleteFunc(slices.Clone(all), func(target string) bool {
		return slices.ContainsFunc(all, func(other string) bool { return other != target && disk.Within(target, other) })
	})
}

// checkImagePaths asks the engine, since nothing that runs in the image can be
// believed before this. The answers are kept, as each takes Podman 60 ms.
func (l *launch) checkImagePaths(ctx context.Context, e engine.ImageEngine, img boxImage, targets []string) error {
	if l.plan.dev == nil && strings.Count(l.plan.project, "/") > 2 {
		// Nix links its files in /etc. Engines mount those before a project that lies deeper.
		targets = append(slices.DeleteFunc(slices.Clone(targets), func(t string) bool { return path.Dir(t) == "/etc" }), "/etc")
	}
	cache := filepath.Join(l.cacheDir, "images", img.ID, "paths.json")
	r := &imageReader{launch: l, engine: e, image: img.ID}
	if readJSON(cache, &r.known) != nil || r.known == nil {
		r.known = map[string]pathKind{}
	}
	defer r.close(context.WithoutCancel(ctx))
	return l.plan.Reporter.during("looking at the image", func(func(string)) error {
		for _, target := range targets {
			link, err := r.findLink(ctx, target)
			if err != nil {
				return problem(startHint, "can't check the image: %w", err)
			} else if link != "" {
				return problem("use an image in which that is an ordinary folder or file", "can't mount %s: the image has a symlink in its way, %s", target, link)
			}
		}
		if r.container != "" {
			writeCache(cache, r.known)
		}
		return nil
	})
}

type pathKind string

const (
	pathMissing pathKind = "missing"
	pathPlain   pathKind = "plain"
	pathSymlink pathKind = "symlink"
)

// An imageReader looks at an image through a container that never starts.
type imageReader struct {
	*launch
	engine           engine.ImageEngine
	image, container string
	known            map[string]pathKind
}

// findLink returns the first symlink on the way to target, or "".
func (r *imageReader) findLink(ctx context.Context, target string) (string, error) {
	var walked string
	for name := range strings.SplitSeq(target[1:], "/") {
		walked += "/" + name
		kind, err := r.kindOf(ctx, walked)
		if kind == pathSymlink {
			return walked, nil
		} else if kind != pathPlain {
			return "", err
		}
	}
	return "", nil
}

func (r *imageReader) kindOf(ctx context.Context, path string) (kind pathKind, err error) {
	if kind, ok := r.known[path]; ok {
		return kind, nil
	}
	if r.container == "" {
		spec := engine.Spec{Image: r.image, Entrypoint: []string{binaryPath}, Labels: r.labels(), PlainIDs: true}
		if r.container, err = r.engine.Create(context.WithoutCancel(ctx), spec); err != nil {
			return "", err
		}
	}
	switch mode, err := r.engine.Lstat(ctx, r.container, path); {
	case errors.Is(err, fs.ErrNotExist):
		kind = pathMissing
	case err != nil:
		return "", err
	case mode&fs.ModeSymlink != 0:
		kind = pathSymlink
	default:
		kind = pathPlain
	}
	r.known[path] = kind
	return kind, nil
}

func (r *imageReader) close(ctx context.Context) {
	if r.container != "" {
		_ = r.engine.Remove(ctx, r.container)
	}
}
