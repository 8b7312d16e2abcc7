package devcontainer

import (
	"fmt"
	"strings"
	"testing"
)

func TestMounts(t *testing.T) {
	for _, tt := range []struct{ mount, volumes, reason string }{
		{`"source=cache,target=/cache,type=volume"`, "[{cache /cache false false}]", ""},
		{`"src=${localWorkspaceFolderBasename}-${devcontainerId},dst=/a/../b/,readonly"`, "[{shop-id1 /b true false}]", ""},
		{`{"source": "deps", "target": "${containerWorkspaceFolder}/node_modules", "type": "volume"}`, "[{deps node_modules false false}]", ""},
		{`"source=a,target=${containerWorkspaceFolder}/../gnu"`, "[{a /workspaces/gnu false false}]", ""},
		{`"source=a,target=/x", "source=b,target=/x"`, "[{b /x false false}]", ""},
		{`"source=a,target=/home/node"`, "[]", ""},
		{`"type=bind,source=${localWorkspaceFolder}/a,target=${containerWorkspaceFolder}/a"`, "[]", ""},
		{`"type=bind,source=/etc/localtime,target=/etc/localtime"`, "[]", ""},

		{`"type=bind,source=${localWorkspaceFolder}/a,target=/a"`, "[]", "--mount PATH"},
		{`"type=bind,source=/var/run/docker.sock,target=/var/run/docker.sock"`, "[]", NoDocker},
		{`"source=a,target=relative"`, "[]", "plain absolute path"},
		{`"source=a,target=${containerWorkspaceFolder}"`, "[]", "can't replace the project"},
		{`"source=a,target=${containerWorkspaceFolder}/sub/.git/hooks"`, "[]", "or its .git"},
		{`"source=a,target=/.box/etc"`, "[]", "for itself"},
		{`"source=a,target=/usr"`, "[]", "for itself"},
	} {
		c := mustRead(t, `{"mounts": [`+tt.mount+`]}`)
		rt, _ := c.Apply("")
		equal(t, tt.mount, fmt.Sprint(rt.Volumes), tt.volumes)
		if got := fmt.Sprint(c.Ignored); !strings.Contains(got, tt.reason) || (tt.reason == "") != (len(c.Ignored) == 0) {
			t.Errorf("%s: ignored %s, want %q", tt.mount, got, tt.reason)
		}
	}
}

func TestVolumeNamesAreFileNames(t *testing.T) {
	rt, _ := mustRead(t, `{"mounts": ["source=../../home,target=/a", "source=..,target=/b", "target=/c", "target=/d", "source=.partial,target=/e"]}`).Apply("")
	seen := map[string]bool{}
	for _, v := range rt.Volumes {
		equal(t, v.Name+" is new, and has no dot or slash", seen[v.Name] || strings.ContainsAny(v.Name, "./"), false)
		seen[v.Name] = true
	}
	equal(t, "volumes", len(seen), 5)
}

func TestVolumesOfALabel(t *testing.T) {
	rt, ignored := mustRead(t, `{}`).Apply(`{"mounts": ["source=a,target=/cache", "source=b,target=/workspaces/shop/src"]}`)
	equal(t, "volumes", rt.Volumes, []Volume{{Name: "a", Target: "/cache"}})
	equal(t, "ignored", fields(ignored), "mounts")
}
