//go:build linux

package build

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/egress"
	"box/box/internal/engine"
	"box/box/internal/report"
	"box/box/internal/sandbox"
	"box/box/internal/self"
	"box/box/internal/settings"
	"box/box/internal/store"
	"box/image"
)

// newBuilder returns a builder on an engine in memory, whose images all name one package source.
func newBuilder(t *testing.T, e *boxtest.Engine, in settings.Input) *Builder {
	t.Helper()
	self.MarkInitialized()
	e.Print = func(engine.Spec) string { return `{"URLs": ["https://mirror.test"]}` }
	r, err := store.Resolve(t.Context(), in)
	boxtest.Must(t, err)
	return &Builder{Request: r, Policy: egress.Policy{Settings: r.Settings}, Plan: sandbox.NewPlan(r), Engine: e}
}

func TestUsersImageIsPulledAndAskedOnce(t *testing.T) {
	_, project := boxtest.NewHost(t)
	e, in := boxtest.NewEngine("podman"), settings.Input{Dir: project, Flags: settings.Settings{Image: "mine"}}
	_, err := newBuilder(t, e, in).Build(t.Context())
	boxtest.WantHint(t, err, "podman pull mine")
	e.Remote["mine"] = engine.Image{ID: "1"}
	for range 2 {
		img, err := newBuilder(t, e, in).Build(t.Context())
		boxtest.Must(t, err)
		if got := fmt.Sprint(img.ID, img.Uses, img.Facts.Sources.URLs, len(img.Facts.Asks), e.Count("pull"), e.Count("start")); got != "1[1] [https://mirror.test] 0 2 1" {
			t.Errorf("got %s", got)
		}
	}
}

func TestRepositorysImageNeedsConsent(t *testing.T) {
	_, project := boxtest.NewHost(t)
	e := boxtest.NewEngine("podman")
	e.Remote["registry.test/a"] = engine.Image{ID: "1"}
	boxtest.Write(t, project+"/.devcontainer.json", `{"image": "registry.test/a"}`)
	_, err := newBuilder(t, e, settings.Input{Dir: project}).Build(t.Context())
	if boxtest.WantHint(t, err, "needs your consent"); e.Count("pull") > 0 {
		t.Error("it was pulled without consent")
	}
	img, err := newBuilder(t, e, settings.Input{Dir: project, Trust: new(true)}).Build(t.Context())
	if got := fmt.Sprint(img.Facts.Sources.URLs, img.Facts.Asks); err != nil || got != "[] [reach mirror.test]" {
		t.Errorf("its sources and wishes are %s, %v", got, err)
	}
}

func TestBaseImageIsTriedOnceUntilRebuilt(t *testing.T) {
	h, project := boxtest.NewHost(t)
	e := boxtest.NewEngine("podman")
	var said string
	want := func(name string, pulls int) {
		t.Helper()
		img, err := newBuilder(t, e, settings.Input{Dir: project, Reporter: boxtest.Listen(&said)}).Build(t.Context())
		if err != nil || img.Facts.Name != name || e.Count("pull") != pulls || strings.Count(said, "could not be built") != 1 {
			t.Errorf("got %s, %v after %d pulls; box said %q", img.Facts.Name, err, e.Count("pull"), said)
		}
	}
	want(image.Host, 1)
	for _, ref := range baseSources(nil) {
		e.Remote[ref] = engine.Image{ID: ref}
	}
	want(image.Host, 1)
	boxtest.Must(t, Base{Host: h, Engine: e}.Rebuild(t.Context(), nil, false))
	want(image.BaseTag(), 1+len(e.Remote))
	boxtest.WantHint(t, CheckBaseArgs([]string{"BASE=x"}), "BASE_IMAGE")
}

func TestHostImageTakesNoPackages(t *testing.T) {
	_, project := boxtest.NewHost(t)
	for _, bubblewrap := range []bool{false, true} {
		b := newBuilder(t, boxtest.NewEngine("podman"), settings.Input{Dir: project, Flags: settings.Settings{Image: image.Host, Packages: []string{"jq"}}})
		if bubblewrap {
			b.Engine = nil
		}
		if _, err := b.Build(t.Context()); !errors.As(err, new(NoImageError)) {
			t.Errorf("on bubblewrap: %v; got %v", bubblewrap, err)
		}
	}
}

func TestSymlinkOnTheWayToAMountPoint(t *testing.T) {
	h, project := boxtest.NewHost(t)
	e := boxtest.NewEngine("podman")
	e.Local["mine"], e.Symlinks = engine.Image{ID: "1"}, []string{"/home"}
	b := newBuilder(t, e, settings.Input{Dir: project, Flags: settings.Settings{Image: "mine"}})
	b.Plan.Box = store.Box{Host: h, Name: "a"}
	_, err := b.Build(t.Context())
	boxtest.Must(t, errors.Join(err, b.CheckTargets(t.Context(), []string{"/tmp", "/homely"})))
	if boxtest.WantHint(t, b.CheckTargets(t.Context(), []string{"/home/box"}), "symlink in its way, /home"); len(e.Specs) > 0 {
		t.Errorf("containers are left: %v", e.Specs)
	}
}

func TestPrune(t *testing.T) {
	h, project := boxtest.NewHost(t)
	e := boxtest.NewEngine("docker")
	for _, tag := range []string{image.BaseTag(), "localhost/box-image-x:used", "localhost/box-image-x:unused", "theirs"} {
		e.Local[tag] = engine.Image{ID: "id of " + tag}
	}
	boxtest.Write(t, store.Box{Host: h, Name: "a"}.File(store.RecordFile), `{"format": 1, "project": "`+project+`", "images": ["id of localhost/box-image-x:used"]}`)
	n, freed, err := Prune(boxtest.Install(t.Context(), e), h, report.Reporter{})
	if _, kept := e.Local["localhost/box-image-x:unused"]; n != 1 || freed != 100 || err != nil || kept {
		t.Errorf("removed %d images and %d bytes (%v), and kept %v", n, freed, err, e.Local)
	}
}
