//go:build linux

package box

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"box/box/internal/engine"
	"box/image"
)

// emptyImage needs no download, so a failure is the engine's.
func emptyImage(ctx context.Context, e engine.ImageEngine) (engine.Image, error) {
	tag, rootfs := image.Empty()
	img, err := e.Image(ctx, tag)
	if errors.Is(err, engine.ErrNoImage) {
		if err = e.Import(ctx, tag, bytes.NewReader(rootfs)); err == nil {
			img, err = e.Image(ctx, tag)
		}
	}
	if err != nil {
		return engine.Image{}, engineFault{err}
	}
	return img, nil
}

// covers hides paths of the host image.
func (s state) covers(paths []string) (mounts []engine.Mount) {
	for _, path := range paths {
		cover := s.file(emptyFile)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			cover = s.file(emptyFolder)
		}
		mounts = append(mounts, engine.Mount{Source: cover, Target: path})
	}
	return mounts
}

// findOrPull pulls an image that is missing, and with refresh one that is not.
func findOrPull(ctx context.Context, e engine.ImageEngine, ref string, refresh bool, r Reporter) (img engine.Image, pulled bool, err error) {
	img, err = e.Image(ctx, ref)
	missing := errors.Is(err, engine.ErrNoImage)
	if !missing && (err != nil || !refresh) {
		return img, false, err
	}
	err = r.during("pulling "+ref, func(detail func(string)) error { return e.Pull(ctx, ref, detail) })
	if err != nil && missing {
		hint := fmt.Sprintf("check the name; --image host needs no download; for a private image run: %s pull %s", e.Info().Name, ref)
		return engine.Image{}, false, problem(hint, "the image %s is not here and could not be pulled: %w", ref, err)
	} else if err != nil {
		r.notice(fmt.Sprintf("keeping the %s that is here: %v", ref, err))
		return img, false, nil
	}
	img, err = e.Image(ctx, ref)
	return img, true, err
}
