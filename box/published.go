//go:build linux

package box

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"box/box/internal/engine"
	"box/box/internal/registry"
	"box/image"
)

// isPublic reports whether anyone can pull this image from the well-known registry in ref.
// Its name proves nothing: the user may have built it here, secrets and all,
// or pulled it with a login. So the registry is asked, once for each image.
func (m *maker) isPublic(ctx context.Context, ref string, img engine.Image, justPulled bool) bool {
	repository := image.Repository(ref)
	var public bool
	cache := filepath.Join(m.cacheDir, "public", digest([]string{repository, img.ID})+".json")
	if readJSON(cache, &public) == nil && (public || !m.refresh) {
		return public
	}
	// Don't ask if the box starts either way: behind a firewall, each start would wait for the timeout.
	projects, _ := m.loadProjects() // consent reports a damaged file
	known, wish := projects.Consent[m.plan.project], Wish{"local-image", ref}
	switch {
	case slices.Contains(known.Granted, wish) && !m.refresh:
		return false
	case m.box != nil && slices.Contains(m.box.rec.Images, img.ID) && !slices.Contains(known.Declined, wish):
		return true // this box has already seen all that the image holds
	}
	err := m.plan.Reporter.during("asking whether "+repository+" is public", func(func(string)) (err error) {
		public, err = registry.Serves(ctx, repository, img.Digests)
		return err
	})
	if err != nil && ctx.Err() == nil {
		// A pull may have used a mirror or the user's login, but no official image is private.
		if public = justPulled && image.Official(repository); !public {
			m.tell(fmt.Sprintf("could not ask whether %s is public: %v", ref, err))
		}
	}
	if err == nil || public {
		writeCache(cache, public)
	}
	return public
}
