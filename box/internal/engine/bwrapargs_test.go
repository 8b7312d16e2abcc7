//go:build linux

package engine

import (
	"archive/tar"
	"bytes"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func smallRoot(t *testing.T) []byte {
	t.Helper()
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	for _, header := range []tar.Header{
		{Typeflag: tar.TypeSymlink, Name: "bin", Linkname: "usr/bin", Mode: 0o777},
		{Typeflag: tar.TypeDir, Name: "etc/", Mode: 0o755},
		{Typeflag: tar.TypeReg, Name: "etc/nsswitch.conf", Mode: 0o644},
		{Typeflag: tar.TypeDir, Name: "tmp/", Mode: 0o1777},
		{Typeflag: tar.TypeDir, Name: "var/tmp/", Mode: 0o1777},
	} {
		if err := w.WriteHeader(&header); err != nil {
			t.Fatal(err)
		}
	}
	return archive.Bytes()
}

func TestBubblewrapArguments(t *testing.T) {
	machine := fstest.MapFS{"proc/keys": {}, "state/shop-1/hosts": {Data: []byte("127.0.0.1 localhost\n")}}
	user := Info{Version: "0.12.0", Rootless: true}
	withGPU := goldenSpecs["box"]
	withGPU.GPU = GPU{Devices: []string{"/dev/kfd"}}
	for name, tt := range map[string]struct {
		spec Spec
		info Info
	}{
		"box":      {goldenSpecs["box"], user},
		"proxy":    {goldenSpecs["proxy"], user},
		"gpu":      {withGPU, user},
		"old-root": {goldenSpecs["box"], Info{Version: "0.6.1"}},
	} {
		t.Run(name, func(t *testing.T) {
			call, err := bwrapRequest(tt.spec, tt.info, smallRoot(t), machine)
			if err != nil {
				t.Fatal(err)
			}
			options := strings.ReplaceAll(strings.Join(call.args, " "), " --", "\n--")
			checkGolden(t, "bwrap-"+name, strings.Split(options, "\n"))
		})
	}
}

func TestOnlyPlainSettingsAreCopied(t *testing.T) {
	machine := fstest.MapFS{"plain": {}, "program": {Mode: 0o755}, "folder/file": {}, "large": {Data: make([]byte, maxCopied+1)}}
	for _, tt := range []struct {
		mounts []Mount
		want   bool
	}{
		{[]Mount{{"/plain", "/etc/a", false}}, true},
		{[]Mount{{"/plain", "/etc/ab", false}, {"/folder", "/etc/a", false}}, true},
		{[]Mount{{"/plain", "/etc/a", true}}, false},
		{[]Mount{{"/plain", "/data/a", false}}, false},
		{[]Mount{{"/program", "/etc/a", false}}, false},
		{[]Mount{{"/folder", "/etc/a", false}}, false},
		{[]Mount{{"/large", "/etc/a", false}}, false},
		// A copy would overwrite the host's file.
		{[]Mount{{"/plain", "/etc/project/file", false}, {"/folder", "/etc/project", true}}, false},
	} {
		var call bwrapCall
		call.addMounts(tt.mounts, machine)
		if got := slices.Contains(call.args, "--file"); got != tt.want {
			t.Errorf("%v: copied = %v, want %v", tt.mounts, got, tt.want)
		}
	}
}
