package box

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/image"
)

var errNoBase = errors.New("the base image could not be built")

// buildMark changes with each Build, so that no waiting container has an older image.
func (h *host) buildMark() string { return filepath.Join(h.cacheDir, "built") }

// failureMark exists while the base image is known not to build on an engine.
func (h *host) failureMark(e engine.Engine) string {
	return filepath.Join(h.cacheDir, "no-base-"+e.Info().Name+"-"+digest(image.BaseTag()))
}

// baseImage builds the image if needed. It tries once: after a failure it
// returns errNoBase until Build is called.
func (h *host) baseImage(ctx context.Context, e engine.Engine, r Reporter) (engine.Image, error) {
	find := func() (engine.Image, error) {
		img, err := e.Image(ctx, image.BaseTag())
		if errors.Is(err, engine.ErrNoImage) && disk.Version(h.failureMark(e)) != "" {
			err = errNoBase
		}
		return img, err
	}
	if img, err := find(); !errors.Is(err, engine.ErrNoImage) {
		return img, err
	}
	// Don't spend minutes on an engine that can't run the result.
	if err := h.probe(ctx, e); err != nil {
		return engine.Image{}, err
	}
	err := h.building(ctx, r, func(detail func(string)) error {
		if _, err := find(); !errors.Is(err, engine.ErrNoImage) {
			return err // another box got there first
		}
		if _, err := buildBase(ctx, e, nil, detail); err == nil || ctx.Err() != nil {
			return err
		}
		r.notice(errNoBase.Error() + ", so boxes use this machine's tools (--image host); to see why and try again: box build")
		return disk.Replace(h.failureMark(e), nil)
	})
	if err != nil {
		return engine.Image{}, err
	}
	return find()
}

// building runs one build at a time.
func (h *host) building(ctx context.Context, r Reporter, build func(detail func(string)) error) error {
	if err := os.MkdirAll(h.cacheDir, 0o700); err != nil {
		return withHint(err, "set XDG_CACHE_HOME to a folder that you can write to")
	}
	return r.during("building the base image", func(detail func(string)) error {
		lock, err := disk.Lock(ctx, h.cacheDir)
		if err != nil {
			return err
		}
		defer lock.Close()
		return build(detail)
	})
}

// buildBase also returns the end of the build's log.
func buildBase(ctx context.Context, e engine.Engine, args []string, detail func(string)) (tail []string, err error) {
	var all []string
	for _, name := range []string{"http_proxy", "https_proxy", "no_proxy"} {
		if value := proxyVariable(name); value != "" {
			all = append(all, name+"="+value) // engines keep these out of the image
		}
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	err = w.WriteHeader(&tar.Header{Name: "Dockerfile", Mode: 0o644, Size: int64(len(image.Containerfile()))})
	if err == nil {
		_, err = w.Write(image.Containerfile())
	}
	if err := errors.Join(err, w.Close()); err != nil {
		return nil, err
	}
	err = e.Build(ctx, engine.BuildJob{
		Tag:        image.BaseTag(),
		Context:    &archive,
		Dockerfile: "Dockerfile",
		Args:       append(all, args...),
		Unconfined: true,
		Progress: func(line string) {
			const lines = 10
			tail = append(tail[max(0, len(tail)+1-lines):], line)
			detail(line)
		},
	})
	return tail, err
}

// Build gets the image that o leads to ready, and returns its name. The base
// image is built if it is missing or if there are args, which are NAME=VALUE
// for the Containerfile. Any other image is pulled if it is missing.
func Build(ctx context.Context, o Options, args []string) (string, error) {
	h, err := newHost()
	if err != nil {
		return "", err
	}
	r, err := h.request(o)
	if err != nil {
		return "", err
	}
	ref := r.settings.Image
	if err := checkBuildArgs(args, ref); err != nil {
		return "", err
	}
	err = h.withEngine(ctx, r.settings.Engine, "", o.Reporter, func(e engine.Engine) error {
		if err := h.probe(ctx, e); err != nil || ref == image.Host {
			return err
		}
		if ref != "" {
			_, err := findOrPull(ctx, e, ref, o.Reporter)
			return err
		}
		return h.rebuildBase(ctx, e, args, o.Reporter)
	})
	if ref == "" {
		ref = image.BaseTag()
	}
	return ref, err
}

func (h *host) rebuildBase(ctx context.Context, e engine.Engine, args []string, r Reporter) error {
	var tail []string
	err := h.building(ctx, r, func(detail func(string)) error {
		_, err := e.Image(ctx, image.BaseTag())
		if err != nil || len(args) > 0 {
			tail, err = buildBase(ctx, e, args, detail)
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		for _, line := range tail {
			r.notice("| " + line)
		}
		return problem("take its source images from a mirror with --build-arg, or use --image host", "%w: %w", errNoBase, err)
	} else if err != nil {
		return err
	}
	return errors.Join(os.RemoveAll(h.failureMark(e)), disk.Replace(h.buildMark(), fmt.Appendln(nil, time.Now())))
}

func checkBuildArgs(args []string, ref string) error {
	if len(args) > 0 && ref != "" {
		return problem("leave out --image, BOX_IMAGE or the config file's image", "build arguments are for the base image, but the image is %s", ref)
	}
	var known []string
	for line := range strings.Lines(string(image.Containerfile())) {
		if rest, ok := strings.CutPrefix(line, "ARG "); ok {
			name, _, _ := strings.Cut(strings.TrimSpace(rest), "=")
			known = append(known, name)
		}
	}
	for _, arg := range args {
		if name, _, ok := strings.Cut(arg, "="); !ok || !slices.Contains(known, name) {
			return problem("write NAME=VALUE, where NAME is one of "+strings.Join(union(known), ", "), "invalid build argument %q", arg)
		}
	}
	return nil
}
