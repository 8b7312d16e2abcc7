//go:build linux

package sandbox

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"box/box/internal/access"
	"box/box/internal/boxtest"
	"box/box/internal/engine"
	"box/box/internal/host"
	"box/box/internal/paths"
	"box/box/internal/self"
	"box/box/internal/settings"
	"box/box/internal/store"
	"box/devcontainer"
	"box/worktree"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// A wider sandbox shows up here as a change to testdata.
func TestSpecs(t *testing.T) {
	const project = "/home/u/shop"
	b := store.Box{Host: &host.Host{StateDir: "/home/u/.local/state/box"}, Name: "shop-1"}
	plain := Plan{
		Box: b, Project: project, Files: project, Settings: settings.Defaults(),
		Mounts: []engine.Mount{{Source: "/data", Target: "/data"}},
		Git: worktree.Layout{Mounts: []worktree.Mount{
			{Source: b.File(store.RepoFolder, "git"), Target: project + "/.git", Writable: true},
			{Source: project + "/.git/objects", Target: "/.box/objects/0"},
		}},
	}
	dev := plain
	dev.Dev = &settings.Definition{Config: &devcontainer.Config{Workspace: devcontainer.Workspace{Mount: "/workspaces/shop", Folder: "/workspaces/shop"}}}
	place := func(name string, folder bool) []access.Place {
		return []access.Place{{Source: project + name, Target: project + name, Folder: folder}}
	}
	restricted := dev
	restricted.Access = store.FileAccess{Tree: access.Tree{Project: project}, Plan: access.Plan{ReadOnly: true, Opened: place("/out", true), Guards: access.Guards{
		Hidden: append(place("/.env", false), place("/out/a/holdout", true)...), Protected: place("/out/lock", false), Pinned: place("/out/a", true),
	}}}

	img := Image{ID: "image", EmptyID: "empty"}
	podman := Machine{Engine: engine.Info{Name: engine.Podman, Rootless: true}, Self: self.Binary{Path: "/bin/box"}}
	withGPU := podman
	withGPU.GPU = engine.GPU{Devices: []string{"/dev/kfd"}}
	docker := Machine{Engine: engine.Info{Name: engine.Docker, UID: 1000}, Self: self.Binary{
		Path: "/bin/box", Loader: "/lib/ld.so", Libraries: []engine.Mount{{Source: "/lib/libc.so.6", Target: paths.Libraries + "/libc.so.6"}},
	}}
	specsOf := func(p Plan, m Machine) Specs {
		specs, err := p.Specs(img, m)
		boxtest.Must(t, err)
		return specs
	}
	for name, specs := range map[string]Specs{
		"devcontainer-gpu": specsOf(dev, withGPU),
		"read-only-hidden": specsOf(restricted, podman),
		"gate":             BuildNetworkSpecs(b, podman, "empty"),
		"podman-static":    specsOf(plain, podman),
		"docker-dynamic":   specsOf(plain, docker),
	} {
		text, err := json.MarshalIndent([]engine.Spec{specs.Box, specs.Proxy}, "", "\t")
		boxtest.Must(t, err)
		got, golden := strings.ReplaceAll(string(text), b.Host.Owner(), "OWNER")+"\n", "testdata/"+name+".json"
		if *update {
			boxtest.Write(t, golden, got)
		}
		if want, _ := os.ReadFile(golden); got != string(want) {
			t.Errorf("the specs differ from %s; if that is meant, run: go test ./box/internal/sandbox -update\n%s", golden, got)
		}
	}
}

func TestIncompletePlanHasNoSpecs(t *testing.T) {
	for want, spoil := range map[string]func(*Plan){
		"cover":     func(p *Plan) { *p = Plan{} },
		".git":      func(p *Plan) { p.Git = worktree.Layout{} },
		"limits":    func(p *Plan) { p.Settings = settings.Settings{} },
		"read-only": func(p *Plan) { p.Settings.ReadOnly = new(true) },
		"hidden":    func(p *Plan) { p.Settings.Hide = []string{".env"} },
		"<nil>":     func(*Plan) {},
	} {
		p := &Plan{
			Box: store.Box{Host: &host.Host{}, Name: "a"}, Project: "/shop", Files: "/shop", Settings: settings.Defaults(),
			Git: worktree.Layout{Mounts: []worktree.Mount{{Source: "/private", Target: "/shop/.git"}}},
		}
		spoil(p)
		if specs, err := p.Specs(Image{}, Machine{}); !strings.Contains(fmt.Sprint(err), want) || (err == nil) != (len(specs.Box.Mounts) > 0) {
			t.Errorf("got %d mounts and %v, want %q", len(specs.Box.Mounts), err, want)
		}
	}
}
