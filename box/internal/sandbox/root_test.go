//go:build linux

package sandbox

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"box/box/internal/boxtest"
	"box/box/internal/engine"
	"box/box/internal/host"
	"box/box/internal/self"
	"box/box/internal/settings"
	"box/box/internal/store"
	"box/devcontainer"
	"box/worktree"
)

func sudoPlan() Plan {
	const project = "/home/u/shop"
	b := store.Box{Host: &host.Host{StateDir: "/state"}, Name: "shop-1"}
	return Plan{
		Box: b, Project: project, Files: project, Settings: settings.Merge(settings.Defaults(), settings.Settings{Sudo: new(true)}),
		Dev: &settings.Definition{Config: &devcontainer.Config{Workspace: devcontainer.Workspace{Mount: "/workspaces/shop", Folder: "/workspaces/shop"}}},
		Git: worktree.Layout{Mounts: []worktree.Mount{{Source: b.File(store.RepoFolder, "git"), Target: project + "/.git", Writable: true}}},
	}
}

func TestSudoSpecs(t *testing.T) {
	p, m := sudoPlan(), Machine{Engine: engine.Info{Name: engine.Podman, Rootless: true, UID: 1000}, Self: self.Binary{Path: "/bin/box"}}
	specs, err := p.Specs(Image{ID: "image", EmptyID: "empty"}, m)
	boxtest.Must(t, err)
	use := store.RootUse{Writable: WritableSources(specs.Box), Since: time.Unix(0, 0).UTC()}
	text, err := json.MarshalIndent([]engine.Spec{specs.Box, specs.Proxy, HandBackSpec(p.Box, m.Self, "empty", use)}, "", "\t")
	boxtest.Must(t, err)
	got, golden := strings.ReplaceAll(string(text), p.Box.Host.Owner(), "OWNER")+"\n", "testdata/sudo.json"
	if *update {
		boxtest.Write(t, golden, got)
	}
	if want, _ := os.ReadFile(golden); got != string(want) {
		t.Errorf("the specs differ from %s; if that is meant, run: go test ./box/internal/sandbox -update\n%s", golden, got)
	}
	if got := writableTargets(specs.Box); !slices.Equal(got, []string{"/etc/hosts", "/home/box", p.Project}) {
		t.Errorf("the guest hands back the files in %q", got)
	}
}

func TestNoRootWhereItWouldBeTheHostsOrTheUser(t *testing.T) {
	for _, info := range []engine.Info{
		{Name: engine.Podman, UID: 1000}, {Name: engine.Podman, Rootless: true},
		{Name: engine.Docker, UID: 1000}, {Name: engine.Docker, Rootless: true}, {Name: engine.Bubblewrap, Rootless: true, UID: 1000},
	} {
		p := sudoPlan()
		with, err := p.Specs(Image{}, Machine{Engine: info})
		boxtest.Must(t, err)
		p.Settings.Sudo = nil
		if without, _ := p.Specs(Image{}, Machine{Engine: info}); !reflect.DeepEqual(with, without) {
			t.Errorf("sudo changes the specs on %+v", info)
		}
	}
}
