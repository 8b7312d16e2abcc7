//go:build linux

package gpu

import (
	"io/fs"
	"reflect"
	"testing"
	"testing/fstest"
)

func TestFind(t *testing.T) {
	open := device(0o666, 0)
	amdNodes := func(gid int, grant Grant) []Node {
		return []Node{{"/dev/kfd", gid, grant}, {"/dev/dri/renderD128", gid, grant}}
	}
	onlyAMD := Access{AMD: amdNodes(0, ByMode)}
	onlyNVIDIA := Access{NVIDIA: []Node{{"/dev/nvidiactl", 0, ByMode}, {"/dev/nvidia-uvm", 0, ByMode}, {"/dev/nvidia0", 0, ByMode}}}
	link := func(target string) *fstest.MapFile {
		return &fstest.MapFile{Mode: fs.ModeSymlink, Data: []byte(target)}
	}
	for name, tt := range map[string]struct {
		files fstest.MapFS
		want  Access
	}{
		"AMD by mode":         {amd(open), onlyAMD},
		"AMD by group":        {amd(device(0o660, render)), Access{AMD: amdNodes(render, ByGroup)}},
		"AMD by ACL":          {amd(withACL(video)), Access{AMD: amdNodes(video, ByACL)}},
		"beside Intel's":      {and(amd(open), fstest.MapFS{"dev/dri/renderD129": open, "sys/class/drm/renderD129/device/vendor": text("0x8086")}), onlyAMD},
		"beside another's":    {and(amd(open), fstest.MapFS{"dev/dri/renderD129": device(0o660, video)}), onlyAMD},
		"NVIDIA":              {and(nvidia(open), fstest.MapFS{"opt/rocm/bin/x": text("")}), onlyNVIDIA},
		"both":                {and(amd(open), nvidia(open)), Access{AMD: onlyAMD.AMD, NVIDIA: onlyNVIDIA.NVIDIA}},
		"both, AMD's closed":  {and(amd(device(0o660, video)), nvidia(open)), onlyNVIDIA},
		"WSL":                 {fstest.MapFS{"dev/dxg": open, "usr/lib/wsl/lib/libcuda.so.1": text("")}, Access{NVIDIA: []Node{{"/dev/dxg", 0, ByMode}}}},
		"ROCm leads homeward": {and(amd(open), fstest.MapFS{"opt/rocm": link("../home"), "home/x": text("")}), onlyAMD},
		"ROCm": {
			and(amd(open), fstest.MapFS{"opt/rocm": link("rocm-7"), "opt/rocm-7/x": text(""), "opt/amdgpu/x": text("")}),
			Access{AMD: onlyAMD.AMD, Folders: []string{"/opt/rocm", "/opt/rocm-7", "/opt/amdgpu"}, Env: []string{"ROCM_PATH=/opt/rocm"}, Path: []string{"/opt/rocm/bin"}},
		},
	} {
		if got, err := annsMachine(tt.files).Find(); err != nil || !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%s: got %+v, %v; want %+v", name, got, err, tt.want)
		}
	}
}

func TestFindFails(t *testing.T) {
	open := device(0o666, 0)
	pci := func(class, vendor string) fstest.MapFS {
		return fstest.MapFS{"sys/bus/pci/devices/1/class": text(class), "sys/bus/pci/devices/1/vendor": text(vendor)}
	}
	for name, tt := range map[string]struct {
		files      fstest.MapFS
		cause, fix string
	}{
		"nothing":           {nil, "no GPU found", "without --gpu"},
		"plain files":       {amd(text("")), "no GPU found", "without --gpu"},
		"AMD's sound card":  {pci("0x040300", vendorAMD), "no GPU found", "without --gpu"},
		"WSL without CUDA":  {fstest.MapFS{"dev/dxg": open}, "no GPU found", "without --gpu"},
		"Intel's":           {pci("0x030000", "0x8086"), "neither", "without --gpu"},
		"no AMD driver":     {pci("0x120000", vendorAMD), "has no /dev/kfd", "modprobe amdgpu"},
		"no NVIDIA driver":  {pci("0x030200", vendorNVIDIA), "not loaded", "nvidia-smi"},
		"no render node":    {fstest.MapFS{"dev/kfd": open}, "no AMD render node", "dmesg"},
		"no NVIDIA nodes":   {fstest.MapFS{"proc/driver/nvidia/version": text("")}, "no /dev/nvidia0", "nvidia-modprobe"},
		"no memory node":    {and(nvidia(open), fstest.MapFS{"dev/nvidia-uvm": nil}), "no /dev/nvidia-uvm", "nvidia-modprobe"},
		"not in the group":  {amd(device(0o660, video)), "not in the group video", "usermod -aG video ann"},
		"a nameless group":  {nvidia(device(0o660, 77)), "not in the group 77", "usermod -aG 77 ann"},
		"just joined":       {amd(device(0o660, late)), "before you joined", "newgrp late"},
		"root's group":      {amd(device(0o660, 0)), "may not open /dev/kfd", "setfacl -m u:ann:rw /dev/kfd"},
		"the group may not": {amd(device(0o640, video)), "may not open /dev/kfd", "setfacl"},
		"only the control":  {and(amd(device(0o660, video)), fstest.MapFS{"dev/kfd": open}), "/dev/dri/renderD128", "usermod"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := annsMachine(tt.files).Find()
			wantProblem(t, err, tt.cause, tt.fix)
		})
	}
}
