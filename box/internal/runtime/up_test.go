//go:build linux

package runtime

import (
	"fmt"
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
	"box/box/internal/self"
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
		ids, unfit := c.reuse(t.Context(), old, []engine.Spec{withDigest(specsOf(b, tt.imageID).Box)})
		if reused := ids[0] == "old"; reused != tt.reused || (len(unfit) == 0) != reused || (b.SetupProgress().Container == "") != tt.setupDone {
			t.Errorf("%s: reused %q, with %d unfit and the progress %+v", name, ids, len(unfit), b.SetupProgress())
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

func TestUpConnectsAndStopEnds(t *testing.T) {
	m := boxtest.NewMachine(t)
	b, run := store.Box{Host: m.Host, Name: "a"}, sandbox.NewRunning(sandbox.Image{}, nil)
	boxtest.Must(t, b.MakeFolders())
	boxtest.Must(t, sandbox.WriteBuildNetworkFiles(b, run))
	m.Engine.Fail = func(call, name string) error {
		if call == "create" && name == "box-a" {
			return engine.ErrNameTaken
		}
		return nil
	}
	specs := sandbox.BuildNetworkSpecs(b, sandbox.Machine{Self: self.Binary{Path: "/bin/box"}}, "empty")
	client, err := Containers{b, m.Engine}.Up(m.Ctx, specs, run, egress.Policy{})
	boxtest.Must(t, err)
	if saved := b.Running(); saved == nil || !strings.HasPrefix(saved.Containers[0], "box-a."+m.Host.Owner()) {
		t.Errorf("the record is %+v", saved)
	}
	if _, err := Dial(m.Ctx, b, sandbox.NewRunning(sandbox.Image{}, nil), egress.Policy{}, store.InUse); !strings.Contains(fmt.Sprint(err), "host key mismatch") {
		t.Errorf("connecting with other keys gave %v", err)
	}

	boxtest.WantHint(t, Stop(m.Ctx, b, engine.Docker), "can't stop a: docker")
	if b.Running() == nil {
		t.Error("a stop that failed was recorded")
	}
	boxtest.Must(t, Stop(m.Ctx, b, ""))
	if client.Wait(); b.Running() != nil || len(m.Engine.Specs) != 2 {
		t.Errorf("after Stop, the record is %+v, and there are %d containers", b.Running(), len(m.Engine.Specs))
	}
	if err := Remove(m.Ctx, b, engine.Podman); err != nil || len(m.Engine.Specs) > 0 {
		t.Errorf("Remove gave %v, and left %d containers", err, len(m.Engine.Specs))
	}
}
