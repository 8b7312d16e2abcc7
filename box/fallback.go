//go:build linux

package box

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"box/box/internal/disk"
	"box/box/internal/engine"
)

// onBestEngine calls use with the engine that the box should start on. That is
// bubblewrap only if it is chosen or no other works, so a box returns to its
// image once one does.
func (c *claim) onBestEngine(ctx context.Context, p *plan, use func(engine.Engine) error) error {
	names := candidates(p.settings.Engine, c.rec.Engine)
	if p.settings.Engine != "" {
		return c.withEngine(ctx, names, p.Reporter, use)
	}
	s := &search{host: c.host, reporter: p.Reporter, faults: c.recentFaults()}
	known := len(s.faults) > 0
	if !known {
		if found, err := s.try(ctx, names, use); found {
			// So that it is said again, should it happen again.
			c.rec.Told = slices.DeleteFunc(c.rec.Told, func(notice string) bool { return strings.HasSuffix(notice, fellBack) })
			return err
		}
	}
	found, err := s.try(ctx, []string{engine.Bubblewrap}, func(e engine.Engine) error {
		c.tell(p.Reporter, fallbackNotice(s.faults))
		return use(e)
	})
	if !found {
		c.forgetFaults()
		return s.failure(engine.Names())
	}
	if err == nil && !known && len(s.faults) > 0 {
		c.rememberFaults(s.faults)
	}
	return err
}

const fellBack = "; using bwrap, with this machine's tools and no image (see: box doctor)"

// faultsLast is how long Podman and Docker are taken to stay broken. Finding
// that out can take seconds, and a box on bubblewrap takes hundredths.
const faultsLast = 10 * time.Minute

// knownFaults say why the last box fell back to bubblewrap.
type knownFaults struct {
	Setup  string
	Faults []string
}

func (h *host) faultsFile() string { return filepath.Join(h.cacheDir, "engine-faults.json") }

// engineSetup changes with the commonest repairs.
func (h *host) engineSetup() string {
	podman, _ := h.lookPath(engine.Podman)
	groups, _ := os.Getgroups() // never fails on Linux
	return digest([]string{
		disk.Version(podman), disk.Identity("/var/run/docker.sock"), digest(groups),
		os.Getenv("CONTAINER_HOST"), os.Getenv("DOCKER_HOST"), os.Getenv("XDG_RUNTIME_DIR"),
	})
}

// recentFaults returns nothing if Podman and Docker are worth trying.
func (h *host) recentFaults() []string {
	var known knownFaults
	info, err := os.Stat(h.faultsFile())
	if err != nil || time.Since(info.ModTime()).Abs() > faultsLast || readJSON(h.faultsFile(), &known) != nil || known.Setup != h.engineSetup() {
		return nil
	}
	return known.Faults
}

func (h *host) rememberFaults(faults []string) {
	writeCache(h.faultsFile(), knownFaults{h.engineSetup(), faults})
}

func (h *host) forgetFaults() { _ = os.Remove(h.faultsFile()) }

func fallbackNotice(faults []string) string {
	why := "neither podman nor docker is installed"
	if len(faults) > 0 {
		why = strings.Join(faults, "; ")
	}
	return why + fellBack
}
