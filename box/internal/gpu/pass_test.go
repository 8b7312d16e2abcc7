//go:build linux

package gpu

import (
	"context"
	"reflect"
	"testing"
	"testing/fstest"

	"box/box/internal/engine"
)

type facts struct {
	info    engine.Info
	cdiDirs []string
	service engine.Inheritance
}

func (f facts) Info() engine.Info                                       { return f.info }
func (f facts) CDIDirs() []string                                       { return f.cdiDirs }
func (f facts) Inheritance(context.Context) (engine.Inheritance, error) { return f.service, nil }

func podman(version, runtime string, groups ...int) facts {
	info := engine.Info{Name: engine.Podman, Version: version, Rootless: true}
	return facts{info, []string{"/etc/cdi", "/run/cdi"}, engine.Inheritance{Runtime: runtime, Groups: groups, OwnService: true}}
}

func docker(rootless bool, cdiDirs ...string) facts {
	return facts{info: engine.Info{Name: engine.Docker, Version: "28.0", Rootless: rootless}, cdiDirs: cdiDirs}
}

// cdi is a spec that mounts one file.
func cdi(path, version, mounted string) fstest.MapFS {
	return fstest.MapFS{path: text(`{"cdiVersion": "` + version + `", "kind": "nvidia.com/gpu", "devices": [{"name": "0"}, {"name": "all"}],
		"containerEdits": {"mounts": [{"hostPath": "` + mounted + `"}]}}`)}
}

func pass(t *testing.T, files fstest.MapFS, e facts) (engine.GPU, error) {
	t.Helper()
	m := annsMachine(files)
	a, err := m.Find()
	if err != nil {
		t.Fatal(err)
	}
	return m.Pass(t.Context(), a, e)
}

func TestPass(t *testing.T) {
	card, grouped := nvidia(device(0o666, 0)), amd(device(0o660, render))
	spec, hook := cdi("etc/cdi/a.json", "0.5.0", "/etc/group"), fstest.MapFS{"bin/" + dockerHook: text("")}
	amdNodes, nvidiaNodes := []string{"/dev/kfd", "/dev/dri/renderD128"}, []string{"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia0"}
	byCDI := engine.GPU{NVIDIA: engine.NVIDIA{CDI: "nvidia.com/gpu=all", Devices: nvidiaNodes}}
	for name, tt := range map[string]struct {
		files  fstest.MapFS
		engine facts
		want   engine.GPU
	}{
		"open nodes need no crun": {amd(device(0o666, render)), podman("5.8", "runc"), engine.GPU{Devices: amdNodes}},
		"nor does an ACL":         {amd(withACL(video)), podman("5.8", "runc"), engine.GPU{Devices: amdNodes}},
		"a rootful copy has none": {amd(withACL(video)), docker(false), engine.GPU{Devices: amdNodes, Groups: []int{video}}},
		"a group on Podman":       {grouped, podman("4.3", "crun", render), engine.GPU{Devices: amdNodes, Groups: []int{render}}},
		"a group on Docker":       {grouped, docker(false), engine.GPU{Devices: amdNodes, Groups: []int{render}}},
		"CDI":                     {and(card, spec), podman("4.3.1", "runc"), byCDI},
		"CDI in YAML":             {and(card, fstest.MapFS{"run/cdi/a.yaml": text("cdiVersion: 0.6.0\nkind: nvidia.com/gpu\ndevices:\n- name: all")}), podman("4.10", "crun"), byCDI},
		"beside one too new":      {and(card, spec, cdi("run/cdi/a.json", "0.7.0", "/gone")), podman("4.3.1", "crun"), byCDI},
		"CDI before the hook":     {and(card, spec, hook), docker(false, "/etc/cdi"), byCDI},
		"the hook":                {and(card, spec, hook), docker(false), engine.GPU{NVIDIA: engine.NVIDIA{Hook: true, Devices: nvidiaNodes}}},
		"AMD's is in the way":     {and(card, spec, grouped), podman("5.8", "runc"), byCDI},
	} {
		if got, err := pass(t, tt.files, tt.engine); err != nil || !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, tt.want)
		}
	}
}

func TestPassFails(t *testing.T) {
	card, grouped, current := nvidia(device(0o666, 0)), amd(device(0o660, render)), podman("5.8", "crun")
	for name, tt := range map[string]struct {
		files      fstest.MapFS
		engine     facts
		cause, fix string
	}{
		"runc":             {grouped, podman("5.8", "runc", render), "only crun keeps the group render", "install crun"},
		"hybrid cgroups":   {and(grouped, fstest.MapFS{"sys/fs/cgroup/unified/cgroup.controllers": text("")}), podman("5.8", "runc"), "only crun", "hybrid"},
		"an older service": {grouped, podman("5.8", "crun", video), "service is not in the group render", "older session"},
		"rootless Docker":  {grouped, docker(true), "can't keep the group render", "--engine podman"},
		"root's group":     {amd(withACL(0)), docker(false), "root's group", "chgrp"},
		"no toolkit":       {card, current, "no CDI spec", "install the NVIDIA Container Toolkit"},
		"no spec":          {and(card, fstest.MapFS{"bin/nvidia-ctk": text(""), "bin/" + dockerHook: text("")}), current, "no CDI spec", "nvidia-ctk cdi generate"},
		"a backup":         {and(card, cdi("etc/cdi/a.json.old", "0.5.0", "/etc/group")), current, "no CDI spec", "generate"},
		"another kind":     {and(card, fstest.MapFS{"etc/cdi/a.yaml": text("kind: amd.com/gpu\ndevices:\n- name: all")}), current, "no CDI spec", "generate"},
		"too new":          {and(card, cdi("etc/cdi/a.json", "0.6.0", "/etc/group")), podman("4.3.1", "crun"), "reads up to 0.5.0", "upgrade podman"},
		"an old driver's":  {and(card, cdi("run/cdi/a.json", "0.5.0", "/gone")), current, "/gone is gone", "--output=/run/cdi/a.json"},
		"old Docker":       {card, docker(false), "it has no CDI", "restart Docker"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := pass(t, tt.files, tt.engine)
			wantProblem(t, err, tt.cause, tt.fix)
		})
	}
}
