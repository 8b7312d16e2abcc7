package box

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"box/box/internal/engine"
	"box/box/internal/sources"
	"box/image"
)

// A boxImage is the root of a box.
type boxImage struct {
	engine.Image
	// emptyID is the proxy's image.
	emptyID string
	sources sources.Sources
	// The host image is made of folders, with covers over what is private in them.
	folders []string
	covers  []engine.Mount
}

func (l *launch) chooseImage(ctx context.Context) (boxImage, error) {
	empty, err := emptyImage(ctx, l.engine)
	if err != nil {
		return boxImage{}, err
	}
	img := boxImage{emptyID: empty.ID}
	switch ref := l.plan.settings.Image; ref {
	case image.Host:
		return l.hostImage(empty), nil
	case "":
		img.Image, err = l.baseImage(ctx, l.engine, l.plan.Reporter)
		if errors.Is(err, errNoBase) {
			return l.hostImage(empty), nil
		}
	default:
		img.Image, err = findOrPull(ctx, l.engine, ref, l.plan.Reporter)
	}
	if err == nil {
		img.sources, err = l.imageSources(ctx, img.ID)
	}
	return img, err
}

// emptyImage needs no download, so a failure is the engine's.
func emptyImage(ctx context.Context, e engine.Engine) (engine.Image, error) {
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

func (l *launch) hostImage(empty engine.Image) boxImage {
	var visible []string
	for _, m := range l.plan.mounts {
		visible = append(visible, m.Target)
	}
	system := image.HostSystem(os.Getenv("PATH"), append(l.ownDirs(), l.home), visible)
	img := boxImage{Image: engine.Image{ID: empty.ID, Env: system.Env}, emptyID: empty.ID, folders: system.Folders}
	for _, path := range system.Hidden {
		cover := l.file(emptyFile)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			cover = l.file(emptyFolder)
		}
		img.covers = append(img.covers, engine.Mount{Source: cover, Target: path})
	}
	return img
}

func findOrPull(ctx context.Context, e engine.Engine, ref string, r Reporter) (engine.Image, error) {
	img, err := e.Image(ctx, ref)
	if !errors.Is(err, engine.ErrNoImage) {
		return img, err
	}
	if err := r.during("pulling "+ref, func(detail func(string)) error { return e.Pull(ctx, ref, detail) }); err != nil {
		hint := fmt.Sprintf("check the name; for a private image run: %s pull %s; --image host needs no download", e.Info().Name, ref)
		return engine.Image{}, problem(hint, "the image %s is not here and could not be pulled: %w", ref, err)
	}
	return e.Image(ctx, ref)
}

// imageSources asks an image's package tools, once, in a container with no
// network and nothing of the user's.
func (l *launch) imageSources(ctx context.Context, id string) (found sources.Sources, err error) {
	cache := filepath.Join(l.cacheDir, "sources", id+".json")
	if readJSON(cache, &found) == nil {
		return found, nil
	}
	spec := l.self.as(roleSources, id)
	spec.Labels, spec.Scratch, spec.Env = l.labels(), []string{"/tmp"}, append(spec.Env, "HOME=/tmp")
	// This is also when rootless Podman copies the image for the user's id.
	err = l.plan.Reporter.during("preparing the image for its first use", func(func(string)) error {
		output, err := runOnce(ctx, l.engine, spec)
		if err != nil {
			return cmp.Or(context.Cause(ctx), l.probe(ctx, l.engine), problem(startHint, "the image does not start: %w", err))
		}
		return json.Unmarshal([]byte(output), &found)
	})
	if err == nil && !found.Incomplete {
		writeCache(cache, found)
	}
	return found, err
}
