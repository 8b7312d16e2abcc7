//go:build linux

package box

import (
	"context"
	"path/filepath"
	"slices"

	"box/box/internal/engine"
	"box/box/internal/registry"
)

// isPublic reports whether anyone can pull this image from a well-known repository.
// Its name proves nothing: the user may have built it here, secrets and all,
// or pulled it with a login. So the registry is asked, once for each image.
func (m *maker) isPublic(ctx context.Context, repository string, img engine.Image, justPulled bool) bool {
	var public bool
	cache := filepath.Join(m.cacheDir, "public", digest([]string{repository, img.ID})+".json")
	if readJSON(cache, &public) == nil && (public || !m.refresh) {
		return public
	}
	err := m.plan.Reporter.during("asking whether "+repository+" is public", func(func(string)) (err error) {
		public, err = registry.Serves(ctx, repository, img.Digests)
		return err
	})
	if err != nil && !justPulled {
		// Offline, a box keeps the image that it has been running.
		return m.box != nil && slices.Contains(m.box.rec.Images, img.ID)
	}
	// An engine may pull through a mirror where the registry itself is out of reach.
	public = public || err != nil
	writeCache(cache, public)
	return public
}
