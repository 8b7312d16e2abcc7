//go:build linux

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

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/image"
	"box/worktree/lock"
)

var errNoBase = errors.New("the base image could not be built")

const mirrorExample = "--build-arg BASE_IMAGE=mirror.example.com/ubuntu:26.04"

// failureMark exists while the base image is known not to build on an engine.
func (h *host) failureMark(e engine.ImageEngine) string {
	return filepath.Join(h.cacheDir, "no-base-"+e.Info().Name+"-"+digest(image.BaseTag()))
}

// baseImage builds the image if needed. It tries once: after a failure it
// returns errNoBase until Build is called.
func (h *host) baseImage(ctx context.Context, e engine.ImageEngine, r Reporter) (engine.Image, error) {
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
		err := h.buildBase(ctx, e, BuildOptions{}, r, detail)
		if err == nil || ctx.Err() != nil {
			return err
		} else if errors.Is(err, engine.ErrLost) {
			return engineFault{err}
		}
		r.notice(fmt.Sprintf("%v (%v), so boxes use this machine's tools (--image host); to try again: box build", errNoBase, err))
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
		held, err := lock.Folder(ctx, lock.Build, h.cacheDir)
		if err != nil {
			return err
		}
		defer held.Close()
		return build(detail)
	})
}

func (h *host) buildBase(ctx context.Context, e engine.ImageEngine, o BuildOptions, r Reporter, progress func(string)) error {
	hold, err := disk.Hold(h.buildingFile())
	if err != nil {
		return err
	}
	defer hold.Close()
	// Podman is told to pull nothing during a build.
	for _, source := range baseSources(o.Args) {
		if _, _, err := findOrPull(ctx, e, source, o.Refresh, r); err != nil {
			return err
		}
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	err = w.WriteHeader(&tar.Header{Name: "Dockerfile", Mode: 0o644, Size: int64(len(image.Containerfile()))})
	if err == nil {
		_, err = w.Write(image.Containerfile())
	}
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	return e.Build(ctx, engine.BuildJob{
		Tag: image.BaseTag(), Context: bytes.NewReader(archive.Bytes()), Dockerfile: "Dockerfile", Labels: []string{h.imageLabel()},
		Args: append(hostProxyArgs(), o.Args...), Unconfined: true, NoCache: o.Refresh, Progress: progress,
	})
}

// rebuildBase tries again after a failure, and says why it fails.
func (h *host) rebuildBase(ctx context.Context, e engine.ImageEngine, o BuildOptions, r Reporter) error {
	var log tail
	err := h.building(ctx, r, func(detail func(string)) error {
		log.each = detail
		_, err := e.Image(ctx, image.BaseTag())
		if err != nil || len(o.Args) > 0 || o.Refresh {
			err = h.buildBase(ctx, e, o, r, log.add)
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		log.show(r)
		const hint = "use --image host, or name a mirror for each of BASE_IMAGE, NODE_IMAGE, UV_IMAGE and BUN_IMAGE, as in " + mirrorExample
		return problem(hint, "%w: %w", errNoBase, err)
	} else if err != nil {
		return err
	}
	return os.RemoveAll(h.failureMark(e))
}

// baseArgs returns the Containerfile's arguments, with their defaults.
func baseArgs() (args environment) {
	for line := range strings.Lines(string(image.Containerfile())) {
		if pair, ok := strings.CutPrefix(line, "ARG "); ok {
			args.add(strings.TrimSpace(pair))
		}
	}
	return args
}

// baseSources returns the images that the Containerfile starts from, given the user's arguments.
func baseSources(given []string) (refs []string) {
	args := baseArgs()
	args.add(given...)
	for _, arg := range args {
		if name, ref, _ := strings.Cut(arg, "="); strings.HasSuffix(name, "_IMAGE") {
			refs = append(refs, ref)
		}
	}
	return refs
}

func checkBuildArgs(args []string) error {
	var known []string
	for _, arg := range baseArgs() {
		name, _, _ := strings.Cut(arg, "=")
		known = append(known, name)
	}
	for _, arg := range args {
		if name, _, ok := strings.Cut(arg, "="); !ok || !slices.Contains(known, name) {
			return problem("write NAME=VALUE, where NAME is one of "+strings.Join(union(known), ", "), "invalid build argument %q", arg)
		}
	}
	for _, ref := range baseSources(args) {
		if err := image.CheckRef(ref); err != nil {
			return withHint(err, "name it as in "+mirrorExample)
		}
	}
	return nil
}
