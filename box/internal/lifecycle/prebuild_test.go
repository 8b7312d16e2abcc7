//go:build linux

package lifecycle

import (
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/build"
	"box/box/internal/engine"
	"box/box/internal/settings"
	"box/box/internal/store"
	"box/image"
)

func TestPrebuild(t *testing.T) {
	m := boxtest.NewMachine(t)
	m.Engine.Remote["mine"] = engine.Image{ID: "1"}
	for _, tt := range []struct {
		flags         settings.Settings
		args          []string
		want, problem string
	}{
		{want: image.BaseTag()},
		{flags: settings.Settings{Image: "mine"}, want: "mine"},
		{flags: settings.Settings{Engine: engine.Bubblewrap}, want: image.Host},
		{flags: settings.Settings{Image: "missing"}, problem: "could not be pulled"},
		{flags: settings.Settings{Image: "mine"}, args: []string{"BASE_IMAGE=other"}, problem: "build arguments are for the base image"},
		{args: []string{"UNKNOWN=1"}, problem: "invalid build argument"},
	} {
		before := build.Generation(m.Host)
		name, err := Prebuild(m.Ctx, Options{Input: settings.Input{Flags: tt.flags}}, tt.args, false)
		if tt.problem != "" {
			boxtest.WantHint(t, err, tt.problem)
		} else if err != nil || name != tt.want {
			t.Errorf("got %q, %v; want %q", name, err, tt.want)
		}
		if restarts := build.Generation(m.Host) != before; restarts != (err == nil && name != image.Host) {
			t.Errorf("%+v: idle boxes restart: %v", tt, restarts)
		}
	}
	if len(store.All(m.Host))+len(m.Engine.Specs) > 0 {
		t.Error("a box or a container is left")
	}
}
