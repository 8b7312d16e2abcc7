//go:build linux

package engine

import (
	"net/http"
	"os"
	"reflect"
	"slices"
	"testing"

	"github.com/docker/docker/api/types/container"
)

// gpuRequests is what a GPU changes in each engine's request.
type gpuRequests struct {
	PodmanRootless, PodmanRootful struct {
		Devices     []podmanDevice    `json:",omitempty"`
		Groups      []string          `json:",omitempty"`
		Annotations map[string]string `json:",omitempty"`
		ShmSize     int64
	}
	Docker struct {
		Devices        []container.DeviceMapping `json:",omitempty"`
		DeviceRequests []container.DeviceRequest `json:",omitempty"`
		GroupAdd       []string                  `json:",omitempty"`
		ShmSize        int64
	}
}

func TestGPURequests(t *testing.T) {
	nodes := []string{"/dev/nvidiactl", "/dev/nvidia0"}
	cdi := GPU{NVIDIA: NVIDIA{CDI: "nvidia.com/gpu=all", Devices: nodes}}
	got := map[string]gpuRequests{}
	for name, spec := range map[string]Spec{
		"none":                  {},
		"amd":                   {GPU: GPU{Devices: []string{"/dev/kfd", "/dev/dri/renderD128"}, Groups: []int{44, 109}}},
		"amd, open and limited": {GPU: GPU{Devices: []string{"/dev/kfd"}}, Limits: Limits{Memory: 1 << 30}},
		"nvidia":                {GPU: cdi},
		"nvidia, host image":    {GPU: cdi, Mounts: []Mount{{Source: "/usr", Target: "/usr"}}},
		"nvidia, Docker's hook": {GPU: GPU{NVIDIA: NVIDIA{Hook: true, Devices: nodes}}},
	} {
		var r gpuRequests
		p := podmanRequest(spec, Info{Rootless: true}, machine{})
		r.PodmanRootless.Devices, r.PodmanRootless.Groups, r.PodmanRootless.Annotations, r.PodmanRootless.ShmSize = p.Devices, p.Groups, p.Annotations, p.ShmSize
		p = podmanRequest(spec, Info{}, machine{})
		r.PodmanRootful.Devices, r.PodmanRootful.Groups, r.PodmanRootful.Annotations, r.PodmanRootful.ShmSize = p.Devices, p.Groups, p.Annotations, p.ShmSize
		d := dockerRequest(spec, Info{}).HostConfig
		r.Docker.Devices, r.Docker.DeviceRequests, r.Docker.GroupAdd, r.Docker.ShmSize = d.Devices, d.DeviceRequests, d.GroupAdd, d.ShmSize
		got[name] = r
	}
	checkGolden(t, "gpu", got)
}

func TestGroupsIn(t *testing.T) {
	for status, want := range map[string][]int{
		"Gid:\t7\nGroups:\t44 109 \nNSpid:\t3\n": {44, 109},
		"Groups:\t \n":                           {},
		"Name:\tGroups: 44\n":                    nil,
		"":                                       nil,
	} {
		if got := groupsIn(status); !reflect.DeepEqual(got, want) {
			t.Errorf("groupsIn(%q) = %#v, want %#v", status, got, want)
		}
	}
}

func TestInheritance(t *testing.T) {
	f := newFakeEngine()
	f.answer("/libpod/info", http.StatusOK, `{"host": {"ociRuntime": {"name": "oci", "path": "/usr/bin/crun"}}}`)
	got, err := f.connect(t, Podman).(GPUFacts).Inheritance(t.Context())
	if err != nil || got.Runtime != "crun" || got.OwnService || !slices.Contains(got.Groups, os.Getgid()) {
		t.Errorf("got %+v, %v", got, err)
	}
}
