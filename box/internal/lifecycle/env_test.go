//go:build linux

package lifecycle

import (
	"slices"
	"testing"

	"box/box/internal/environ"
)

func TestShellChanges(t *testing.T) {
	before := environ.List{"PATH=/opt/venv:/usr/bin:/opt/late", "SAME=1", "OLD=1"}
	after := environ.List{"PATH=/usr/bin:/home/box/tool", "SAME=1", "OLD=2", "NEW=a=b", "SHLVL=1", "PWD=/", "junk", ""}
	want := []string{"PATH=/opt/venv:/usr/bin:/opt/late:/home/box/tool", "OLD=2", "NEW=a=b"}
	if got := shellChanges(before, after); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
