//go:build linux

package box

import (
	"os"
	"sync"

	"box/box/internal/engine"
	"box/image"
)

// workAhead looks for the host image's folders while a new box gets its git directory.
func (c *claim) workAhead(p *plan) {
	if mounts := p.mounts; p.settings.Engine == engine.Bubblewrap || p.settings.Image == image.Host {
		c.hostSystem = sync.OnceValue(func() image.System { return c.findSystem(mounts) })
		go c.hostSystem()
	}
}

// findSystem picks the machine's folders for the host image.
func (h *host) findSystem(mounts []engine.Mount) image.System {
	var visible []string
	for _, mount := range mounts {
		visible = append(visible, mount.Target)
	}
	return image.HostSystem(os.Getenv("PATH"), append(h.ownDirs(), h.home), visible)
}
