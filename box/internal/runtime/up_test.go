//go:build linux

package runtime

import (
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/egress"
	"box/box/internal/engine"
	"box/box/internal/host"
	"box/box/internal/sandbox"
	"box/box/internal/store"
)

func specsOf(b store.Box, imageID string) sandbox.Specs {
	return sandbox.Specs{Box: engine.Spec{Name: "box", Image: imageID, Labels: b.Labels()}, Proxy: engine.Spec{Name: "proxy", Labels: b.Labels()}}
}

func TestUpSaysWhoseFaultItIsAndLeavesNothing(t *testing.T) {
	for name, tt := range map[string]struct {
		fails       string
		err         error
		engine, box bool
	}{
		"the box's container":  {"start box", errBroken, false, true},
		"the proxy's":          {"create proxy", errBroken, true, false},
		"a crash":              {"create box", engine.ErrLost, true, false},
		"both exit right away": {"", nil, false, false},
	} {
		h, _ := boxtest.NewHost(t)
		e, b := boxtest.NewEngine("podman"), store.Box{Host: h, Name: "a"}
		e.Fail = func(call, subject string) error {
			if strings.HasPrefix(call+" "+subject, tt.fails) {
				return tt.err
			}
			return nil
		}
		specs := specsOf(b, "one")
		_, err := Containers{b, e}.Up(t.Context(), specs, &store.Running{}, egress.Policy{})
		if tt.err == nil {
			boxtest.WantHint(t, err, "stopped as it started")
		}
		if err == nil || IsEngineError(err) != tt.engine || IsStartError(err) != tt.box || len(e.Specs) > 0 {
			t.Errorf("%s: got %v, and %d containers are left", name, err, len(e.Specs))
		}
		if !reflect.DeepEqual(specs, specsOf(b, "one")) {
			t.Errorf("%s: the specs were changed", name)
		}
	}
}

func TestReuse(t *testing.T) {
	for name, tt := range map[string]struct {
		imageID           string
		status            int
		changed           []string
		reused, setupDone bool
	}{
		"the same spec":          {imageID: "one", reused: true},
		"a mount point moved":    {imageID: "one", status: 1, setupDone: true},
		"another image":          {imageID: "two", changed: []string{"/home", "/run/x"}, setupDone: true},
		"setup wrote outside it": {imageID: "two", changed: []string{"/opt/tool"}},
	} {
		h, _ := boxtest.NewHost(t)
		e, b := boxtest.NewEngine("podman"), store.Box{Host: h, Name: "a"}
		c := Containers{b, e}
		e.Specs["old"], e.Status, e.Changed = withDigest(specsOf(b, "one").Box), tt.status, tt.changed
		boxtest.Must(t, os.MkdirAll(b.File(store.SetupFolder), 0o700))
		boxtest.Must(t, b.SaveSetupProgress(store.SetupProgress{Done: 1, Container: "old", Targets: []string{"/home/box"}}))
		old, _ := c.list(t.Context())
		ids, err := c.reuse(t.Context(), old, []engine.Spec{withDigest(specsOf(b, tt.imageID).Box)})
		boxtest.Must(t, err)
		if reused := ids[0] == "old"; reused != tt.reused || (len(e.Specs) == 1) != reused || (b.SetupProgress().Container == "") != tt.setupDone {
			t.Errorf("%s: reused %q, with %d containers left and the progress %+v", name, ids, len(e.Specs), b.SetupProgress())
		}
	}
}

func TestRemoveOrphans(t *testing.T) {
	h, _ := boxtest.NewHost(t)
	e := boxtest.NewEngine("docker")
	for _, b := range []store.Box{{Host: h, Name: "here"}, {Host: h, Name: "gone"}, {Host: h, Name: ".probe"}, {Host: &host.Host{StateDir: "/other"}, Name: "theirs"}} {
		e.Specs[b.Name] = engine.Spec{Labels: b.Labels()}
	}
	boxtest.Must(t, store.Box{Host: h, Name: "here"}.MakeFolders())
	boxtest.Must(t, RemoveOrphans(boxtest.Install(t.Context(), e), h))
	if got := slices.Sorted(maps.Keys(e.Specs)); !slices.Equal(got, []string{"here", "theirs"}) {
		t.Errorf("%q are left", got)
	}
}
