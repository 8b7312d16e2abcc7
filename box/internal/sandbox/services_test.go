//go:build linux

package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"box/box/internal/access"
	"box/box/internal/boxtest"
	"box/box/internal/engine"
	"box/box/internal/environ"
	"box/box/internal/host"
	"box/box/internal/self"
	"box/box/internal/settings"
	"box/box/internal/store"
	"box/devcontainer"
	"box/worktree"
)

// serviceOf plans a service in a box that hides .env and protects conf/lock.
func serviceOf(project, state string, def devcontainer.Service, img ServiceImage) (*Plan, Service, error) {
	b := store.Box{Host: &host.Host{StateDir: state}, Name: "shop-1"}
	place := func(name string) []access.Place {
		return []access.Place{{Source: project + name, Target: project + name}}
	}
	p := &Plan{
		Box: b, Project: project, Files: project, Settings: settings.Defaults(),
		Dev: &settings.Definition{Config: &devcontainer.Config{
			Workspace: devcontainer.Workspace{Mount: project, Folder: project},
			Compose:   devcontainer.Compose{Names: []string{"app"}, Services: []devcontainer.Service{def}},
		}},
		Git:    worktree.Layout{Mounts: []worktree.Mount{{Source: b.File(store.RepoFolder, "git"), Target: project + "/.git", Writable: true}}},
		Access: store.FileAccess{Tree: access.Tree{Project: project}, Plan: access.Plan{Guards: access.Guards{Hidden: place("/.env"), Protected: place("/conf/lock")}}},
	}
	machine := Machine{Engine: engine.Info{Name: engine.Podman, Rootless: true, UID: 1500}, Self: self.Binary{Path: "/bin/box"}}
	specs, err := p.Specs(Image{ID: "image"}, machine)
	if err != nil {
		return nil, Service{}, err
	}
	s, err := p.ServiceSpec(def, img, ServiceFacts{machine, specs.Box, "id", func(source string) bool { return source == project+"/data" }})
	return p, s, err
}

func imageWith(d engine.Defaults) ServiceImage {
	return ServiceImage{Image: engine.Image{ID: "service-image", Defaults: d}, VarRunIsLink: true}
}

var anyImage = imageWith(engine.Defaults{Command: []string{"serve"}})

// A wider sandbox shows up here as a change to testdata.
func TestServiceSpecs(t *testing.T) {
	type mounts = []devcontainer.ServiceMount
	var specs []engine.Spec
	var owner string
	for _, def := range []devcontainer.Service{
		{Name: "db", Tmpfs: []string{"/scratch"}, Mounts: mounts{
			{Path: "conf", Target: "/conf"}, {Path: "data", Target: "/data"}, {Path: ".env", Target: "/env"},
			{Path: ".git/config", Target: "/gitconfig"}, {Path: ".", Target: "/src", ReadOnly: true}, {Volume: "named", Target: "/named"},
		}},
		{Name: "worker", User: "root", Mounts: mounts{{Path: ".", Target: "/app"}, {Target: "/app/conf"}}},
		{Name: "unprivileged", User: "nobody", Mounts: mounts{{Path: "conf", Target: "/conf"}}},
	} {
		p, s, err := serviceOf("/home/u/shop", "/state", def, imageWith(engine.Defaults{Command: []string{"serve"}, Volumes: []string{"/data", "/var/run/db"}}))
		boxtest.Must(t, err)
		specs, owner = append(specs, s.Spec), p.Box.Host.Owner()
		if !s.AsUser && slices.ContainsFunc(s.Spec.Mounts, func(m engine.Mount) bool { return m.Writable }) {
			t.Errorf("%s does not run as the user, but can write a path of the host", def.Name)
		}
	}
	text, err := json.MarshalIndent(specs, "", "\t")
	boxtest.Must(t, err)
	const golden = "testdata/services.json"
	got := strings.ReplaceAll(string(text), owner, "OWNER") + "\n"
	if *update {
		boxtest.Write(t, golden, got)
	}
	if want, _ := os.ReadFile(golden); got != string(want) {
		t.Errorf("the specs differ from %s; if that is meant, run: go test ./box/internal/sandbox -update\n%s", golden, got)
	}
}

func TestWhoAServiceRunsAs(t *testing.T) {
	bind := func(name, target string, readOnly bool) []devcontainer.ServiceMount {
		return []devcontainer.ServiceMount{{Path: name, Target: target, ReadOnly: readOnly}}
	}
	built := &devcontainer.Build{}
	for i, tt := range []struct {
		def  devcontainer.Service
		want bool
	}{
		{devcontainer.Service{Mounts: bind(".", "/src", false)}, true},
		{devcontainer.Service{Mounts: bind(".", "/src", true)}, false},
		{devcontainer.Service{Mounts: bind("api", "/app", false), Build: built}, true},
		{devcontainer.Service{Mounts: bind("api", "/app", false)}, false},
		{devcontainer.Service{Mounts: bind("init", "/init", false), Build: built}, false},
		{devcontainer.Service{Mounts: bind("api", "/srv", false), Dir: "/srv/x"}, true},
		{devcontainer.Service{Mounts: bind("out", "/out", false), User: "1000:1000"}, true},
		{devcontainer.Service{Mounts: bind("out", "/out", false), User: "1500"}, true},
		{devcontainer.Service{Mounts: bind("out", "/out", false), User: "999"}, false},
		{devcontainer.Service{Mounts: bind("data", "/app", false), Build: built}, false},
		{devcontainer.Service{User: "1000"}, false},
	} {
		_, s, err := serviceOf("/shop", "/state", tt.def, imageWith(engine.Defaults{Command: []string{"serve"}, Dir: "/app"}))
		if err != nil || s.AsUser != tt.want || s.AsUser && (s.Spec.User != "" || s.Spec.Capabilities != nil) {
			t.Errorf("case %d: as the user is %v, with %q, %v and %v", i, s.AsUser, s.Spec.User, s.Spec.Capabilities, err)
		}
	}
}

func TestServiceRun(t *testing.T) {
	img := imageWith(engine.Defaults{Entrypoint: []string{"enter"}, Command: []string{"serve"}, StopSignal: "SIGINT", Ports: []uint16{80}})
	img.Health = devcontainer.HealthCheck{Test: []string{"CMD", "check"}, Interval: time.Second}
	for _, tt := range []struct {
		def  devcontainer.Service
		want string
	}{
		{devcontainer.Service{}, "[enter serve] 2 [check] 3s [80]"},
		{devcontainer.Service{Command: []string{}, StopSignal: "9"}, "[enter] 9 [check] 3s [80]"},
		{devcontainer.Service{Entrypoint: []string{"other"}, StopSignal: "SIGRTMIN+3"}, "[other] 37 [check] 3s [80]"},
		{devcontainer.Service{Entrypoint: []string{""}, Command: []string{"work"}, Build: &devcontainer.Build{}}, "[work] 2 [check] 3s []"},
		{devcontainer.Service{Health: devcontainer.HealthCheck{Test: []string{"NONE"}}}, "[enter serve] 2 [] 3s [80]"},
		{devcontainer.Service{Health: devcontainer.HealthCheck{Test: []string{"CMD-SHELL", "a"}, Interval: 1 << 62}}, "[enter serve] 2 [/bin/sh -c a] 10m0s [80]"},
		{devcontainer.Service{Entrypoint: []string{}}, "its image has no command"},
		{devcontainer.Service{StopSignal: "SIGNOT"}, `"SIGNOT" is not a signal`},
		{devcontainer.Service{Tmpfs: []string{"/.box/lib"}}, "box needs /.box/lib for itself"},
	} {
		_, s, err := serviceOf("/shop", "/state", tt.def, img)
		got := fmt.Sprint(s.Run.Args, int(s.Run.StopSignal), s.Run.Ready.Check, s.Run.Ready.Patience, s.Run.Ready.Ports)
		if got != tt.want && fmt.Sprint(err) != tt.want {
			t.Errorf("got %s and %v, want %s", got, err, tt.want)
		}
	}
}

func TestServiceVariables(t *testing.T) {
	_, s, err := serviceOf("/shop", "/state", devcontainer.Service{Name: "db", Aliases: []string{"sql"}, Env: []string{"KEY=secret", "NO_PROXY=*"}}, anyImage)
	boxtest.Must(t, err)
	if got := environ.List(s.Run.Env).Get("NO_PROXY"); got != localNames+",app,db,sql,shop-1" {
		t.Errorf("NO_PROXY is %s", got)
	}
	if check := environ.List(s.Run.Ready.CheckEnv); check.Has("http_proxy") || check.Get("KEY") != "secret" {
		t.Errorf("the health check has %v", check)
	}
	if strings.Contains(fmt.Sprint(s.Spec), "secret") {
		t.Error("the engine sees the service's variables")
	}
}

func TestHoldsNothing(t *testing.T) {
	dir := t.TempDir()
	boxtest.Write(t, dir+"/kept/.gitkeep", "")
	boxtest.Write(t, dir+"/init/a.sql", "")
	for name, want := range map[string]bool{"missing": true, "kept": true, "init": false, "init/a.sql": false} {
		if HoldsNothing(filepath.Join(dir, name)) != want {
			t.Errorf("%s: want %v", name, want)
		}
	}
}

func TestPrepareService(t *testing.T) {
	for _, tt := range []struct{ bind, nested, made, want string }{
		{bind: "site", nested: "/srv/cache/x", made: "site/cache/x"},
		{bind: "new/folder", made: "new/folder"},
		{bind: "link", want: "there is a symlink in its way"},
		{bind: "link/new", want: "does not exist"},
		{bind: "site", nested: "/srv/away", want: "there is a symlink in its way"},
		{bind: "site", nested: "/srv/away/x", want: "does not exist"},
	} {
		project, outside := t.TempDir(), t.TempDir()
		boxtest.Write(t, project+"/site/index", "")
		boxtest.Must(t, os.Symlink(outside, project+"/link"))
		boxtest.Must(t, os.Symlink(outside, project+"/site/away"))
		def := devcontainer.Service{Name: "web", Mounts: []devcontainer.ServiceMount{{Path: tt.bind, Target: "/srv", ReadOnly: true}}}
		if tt.nested != "" {
			def.Tmpfs = []string{tt.nested}
		}
		p, s, err := serviceOf(project, t.TempDir(), def, anyImage)
		boxtest.Must(t, err)
		_, err = p.PrepareService(s, engine.Info{})
		if (err == nil) != (tt.want == "") || !strings.Contains(fmt.Sprint(err), tt.want) || !isFolder(filepath.Join(project, tt.made)) {
			t.Errorf("%+v: got %v", tt, err)
		}
		if entries, _ := os.ReadDir(outside); len(entries) > 0 {
			t.Errorf("%+v: made %v outside the project", tt, entries)
		}
	}
}
