//go:build linux

package box

import (
	"encoding/json"
	"flag"
	"os"
	"strings"
	"testing"

	"box/box/internal/access"
	"box/box/internal/engine"
	"box/devcontainer"
	"box/worktree"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// A wider sandbox shows up here as a change to testdata.
func TestSpecs(t *testing.T) {
	s := state{&host{stateDir: "/home/u/.local/state/box"}, "shop-1"}
	p := &plan{
		request: &request{project: "/home/u/shop", settings: defaultSettings()},
		files:   "/home/u/shop",
		mounts:  []engine.Mount{{Source: "/data", Target: "/data"}},
		git: worktree.Layout{Mounts: []worktree.Mount{
			{Source: s.file(repoFolder) + "/git", Target: "/home/u/shop/.git", Writable: true},
			{Source: "/home/u/shop/.git/objects", Target: "/.box/objects/0"},
		}},
	}
	img := boxImage{Image: engine.Image{ID: "image"}, emptyID: "empty"}
	second := *p
	second.request = &request{project: p.project, settings: p.settings, dev: &definition{Config: &devcontainer.Config{
		Workspace: devcontainer.Workspace{Mount: "/workspaces/shop", Folder: "/workspaces/shop"},
	}}}
	place := func(name string, folder bool) []access.Place {
		return []access.Place{{Source: p.project + name, Target: p.project + name, Folder: folder}}
	}
	restricted := second
	restricted.access = fileAccess{access.Tree{Project: p.project}, access.Plan{ReadOnly: true, Opened: place("/out", true), Guards: access.Guards{
		Hidden: append(place("/.env", false), place("/out/a/holdout", true)...), Protected: place("/out/lock", false), Pinned: place("/out/a", true),
	}}}
	podman, static := engine.Info{Name: engine.Podman, Rootless: true}, binary{path: "/bin/box"}
	for name, specs := range map[string]boxSpecs{
		"devcontainer-gpu": s.specs(&second, podman, static, img, engine.GPU{Devices: []string{"/dev/kfd"}}),
		"read-only-hidden": s.specs(&restricted, podman, static, img, engine.GPU{}),
		"gate":             s.gateSpecs(podman, static, "empty"),
		"podman-static":    s.specs(p, podman, static, img, engine.GPU{}),
		"docker-dynamic": s.specs(p, engine.Info{Name: engine.Docker, UID: 1000}, binary{
			path: "/bin/box", loader: "/lib/ld.so", libraries: []engine.Mount{{Source: "/lib/libc.so.6", Target: libDir + "/libc.so.6"}},
		}, img, engine.GPU{}),
	} {
		text, err := json.MarshalIndent([]engine.Spec{specs.box, specs.proxy}, "", "\t")
		must(t, err)
		got, path := strings.ReplaceAll(string(text), s.owner(), "OWNER")+"\n", "testdata/"+name+".json"
		if *update {
			write(t, path, got)
		}
		if want, _ := os.ReadFile(path); got != string(want) {
			t.Errorf("the specs differ from %s; if that is meant, run: go test ./box -update\n%s", path, got)
		}
	}
}
