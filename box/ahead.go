//go:build linux

package box

import (
	"os"
	"sync"

	"box/box/internal/engine"
	"box/box/internal/guest"
	"box/image"
)

// workAhead begins, on another core, the slow parts of a new box's start that
// don't depend on its git directory.
func (c *claim) workAhead(p *plan) {
	mounts, hostImage := p.mounts, p.settings.Engine == engine.Bubblewrap || p.settings.Image == image.Host
	c.hostSystem = sync.OnceValue(func() image.System { return c.findSystem(mounts) })
	go func() {
		guest.Key{}.Public() // the first key builds a table for all others
		if hostImage {
			c.hostSystem()
		}
	}()
}

// findSystem picks the machine's folders for the host image.
func (h *host) findSystem(mounts []engine.Mount) image.System {
	var visible []string
	for _, mount := range mounts {
		visible = append(visible, mount.Target)
	}
	return image.HostSystem(os.Getenv("PATH"), append(h.ownDirs(), h.home), visible)
}
