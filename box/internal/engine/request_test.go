//go:build linux

package engine

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/opencontainers/runtime-spec/specs-go"
)

var update = flag.Bool("update", false, "rewrite the golden files")

var goldenSpecs = map[string]Spec{
	"box": {
		Name: "box-shop-1", Hostname: "shop-1", Image: "localhost/base:1",
		Entrypoint: []string{"/.box/box", "guest"},
		Env:        []string{"HOME=/home/ann", "OPTIONS=a=b"},
		Labels:     map[string]string{"box.name": "shop-1"},
		Mounts: []Mount{
			{Source: "/usr/local/bin/box", Target: "/.box/box"},
			{Source: "/state/shop-1/hosts", Target: "/etc/hosts"},
			{Source: "/state/shop-1/resolv.conf", Target: "/etc/resolv.conf"},
			{Source: "/state/shop-1/home", Target: "/home/ann", Writable: true},
			{Source: "/home/ann/shop", Target: "/home/ann/shop", Writable: true},
		},
		Scratch: []string{"/tmp"},
		Limits:  Limits{Memory: 16 << 30, CPUs: 1.5, Pids: 4096},
	},
	"proxy": {
		Name: "box-shop-1-proxy", Image: "localhost/empty:1",
		Entrypoint: []string{"/.box/box", "proxy"},
		Labels:     map[string]string{"box.name": "shop-1"},
		Mounts: []Mount{
			{Source: "/usr/local/bin/box", Target: "/.box/box"},
			{Source: "/state/shop-1/sockets", Target: "/sockets", Writable: true},
		},
		Online: true, ReadOnlyRoot: true,
		Limits: Limits{Memory: 512 << 20, Pids: 256},
	},
}

func TestRequests(t *testing.T) {
	rlimits := []specs.POSIXRlimit{{Type: "nofile", Soft: 4096, Hard: 4096}, {Type: "nproc", Soft: 8192, Hard: 8192}}
	plain := machine{rlimits: rlimits}
	delegated := machine{unified: true, delegated: controllers{"cpu", "memory", "pids"}, rlimits: rlimits}
	user := Info{Rootless: true, UID: 1234, GID: 100}

	for role, spec := range goldenSpecs {
		for name, request := range map[string]any{
			"docker-rootful":   dockerRequest(spec, Info{UID: 1234, GID: 100}),
			"docker-rootless":  dockerRequest(spec, Info{Rootless: true}),
			"podman-rootful":   podmanRequest(spec, Info{}, plain),
			"podman-rootless":  podmanRequest(spec, user, plain),
			"podman-delegated": podmanRequest(spec, user, delegated),
		} {
			t.Run(name+"-"+role, func(t *testing.T) { checkGolden(t, name+"-"+role, request) })
		}
	}
}

func checkGolden(t *testing.T, name string, request any) {
	t.Helper()
	got, err := json.MarshalIndent(request, "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	got = append(got, '\n')
	path := filepath.Join("testdata", name+".json")
	if *update {
		if err := os.WriteFile(path, got, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if want, err := os.ReadFile(path); err != nil || !bytes.Equal(got, want) {
		t.Errorf("the request differs from %s (%v); run go test -update and review the diff:\n%s", path, err, got)
	}
}

func TestKeepDelegatedLimits(t *testing.T) {
	all := Limits{Memory: 1, CPUs: 2, Pids: 3}
	for _, tt := range []struct {
		delegated controllers
		want      Limits
	}{
		{nil, Limits{}},
		{controllers{"cpuset", "io"}, Limits{}},
		{controllers{"memory", "pids"}, Limits{Memory: 1, Pids: 3}},
		{controllers{"cpu", "memory", "pids"}, all},
	} {
		if got := tt.delegated.keep(all); got != tt.want {
			t.Errorf("%q keep %+v, want %+v", tt.delegated, got, tt.want)
		}
	}
}
