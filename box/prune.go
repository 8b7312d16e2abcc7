//go:build linux

package box

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/removed"
	"box/image"
)

// Pruned is what [Prune] removed.
type Pruned struct {
	Images int   `json:"images"`
	Bytes  int64 `json:"bytes"`
	// RemovedBoxes counts those that [Restore] can no longer bring back. Bytes leaves them out.
	RemovedBoxes int `json:"removed_boxes"`
}

// Prune removes the images that box built and no box uses, what is kept of
// removed boxes, and what [RemoveLeftovers] does. The base image and all pulled images stay.
func Prune(ctx context.Context, r Reporter) (pruned Pruned, err error) {
	h, err := newHost()
	if err != nil {
		return pruned, err
	}
	if disk.Held(h.buildingFile()) {
		return pruned, problem("try again when it is done", "an image is being built")
	}
	if err := RemoveLeftovers(ctx); err != nil {
		return pruned, err
	}
	if pruned.RemovedBoxes, err = removed.Purge(h.stateDir, time.Now()); err != nil {
		return pruned, err
	}
	for _, dir := range []string{"keys", "builds", certificatesFolder, gitCacheFolder} {
		_ = os.RemoveAll(filepath.Join(h.cacheDir, dir)) // they would pile up
	}
	var used []string
	for _, s := range h.states() {
		if rec, err := s.load(); err == nil {
			used = append(used, rec.Images...)
		}
	}
	err = h.onEngine(ctx, os.Getenv("BOX_ENGINE"), func(found engine.Engine) error {
		e, ok := found.(engine.ImageEngine)
		if !ok {
			return nil
		}
		size := func() (int64, error) { return retry(ctx, func() (int64, error) { return e.DiskUsage(ctx) }) }
		return r.during("removing images", func(func(string)) error {
			before, _ := size()
			n, err := h.pruneImages(ctx, e, used, r)
			if pruned.Images += n; n > 0 {
				if after, err := size(); err == nil {
					pruned.Bytes += max(0, before-after)
				}
			}
			return err
		})
	})
	return pruned, orHint(err, "look for the cause with: box doctor")
}

// builderPatience is how long Podman has to clear up after a cancelled build.
const builderPatience = 15 * time.Second

// pruneImages goes round by round, since an image can't go before those built on it.
func (h *host) pruneImages(ctx context.Context, e engine.ImageEngine, used []string, r Reporter) (n int, err error) {
	gone, began := map[string]bool{}, time.Now()
	for {
		images, err := retry(ctx, func() ([]engine.StoredImage, error) { return e.Images(ctx, h.imageLabel()) })
		if err != nil {
			return len(gone), err
		}
		before, inBuild := len(gone), false
		for _, img := range images {
			if gone[img.ID] || img.InUse || slices.Contains(used, img.ID) || slices.ContainsFunc(img.Tags, keepsImage) {
				continue
			}
			switch err := removeImage(ctx, e, img); {
			case err == nil:
				gone[img.ID] = true
				_ = os.RemoveAll(filepath.Join(h.cacheDir, "images", img.ID))
			case errors.Is(err, engine.ErrImageInBuild):
				inBuild = true
			case !errors.Is(err, engine.ErrImageInUse):
				return len(gone), err
			}
		}
		switch {
		case len(gone) > before:
		case !inBuild:
			return len(gone), nil
		case time.Since(began) > builderPatience:
			r.notice("kept an image that a build's container uses; prune again later, or find that with: podman ps --all --external")
			return len(gone), nil
		case !pause(ctx, 250*time.Millisecond):
			return len(gone), context.Cause(ctx)
		}
	}
}

// retry is for listings, which Podman fails when a container goes away meanwhile.
func retry[T any](ctx context.Context, list func() (T, error)) (T, error) {
	found, err := list()
	for range 4 {
		if err != nil && pause(ctx, 100*time.Millisecond) {
			found, err = list()
		}
	}
	return found, err
}

// keepsImage is true too for the user's own tags: what they build on an image of box's inherits its label.
func keepsImage(tag string) bool {
	return tag == image.BaseTag() || !strings.HasPrefix(tag, "localhost/box-")
}

func removeImage(ctx context.Context, e engine.ImageEngine, img engine.StoredImage) error {
	for _, ref := range append(img.Tags, img.ID) {
		if err := e.RemoveImage(ctx, ref); err != nil {
			return err
		}
	}
	return nil
}
