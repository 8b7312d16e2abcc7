//go:build linux

package settings

import (
	"testing"

	"box/box/internal/host"
)

// boxes is a [Boxes] with at most one box, which may be running.
type boxes struct {
	named   *NamedBox
	running *Settings
}

func (b boxes) Named(string) (*NamedBox, error) { return b.named, nil }
func (b boxes) LastDevcontainer(string) string  { return "" }

func (b boxes) Running(string, string) (Settings, bool) {
	if b.running == nil {
		return Settings{}, false
	}
	return *b.running, true
}

// preview resolves as box config does.
func preview(t *testing.T, h *host.Host, in Input) (*Request, error) {
	in.DryRun = true
	return Resolve(t.Context(), h, boxes{}, in)
}
