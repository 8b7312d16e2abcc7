//go:build linux

package sandbox

import (
	"encoding/json"
	"flag"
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
	for name, specs := range map[string]Specs{
		"devcontainer-gpu": dev.Specs(img, withGPU),
		"read-only-hidden": restricted.Specs(img, podman),
		"gate":             BuildNetworkSpecs(b, podman, "empty"),
		"podman-static":    plain.Specs(img, podman),
		"docker-dynamic":   plain.Specs(img, docker),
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
