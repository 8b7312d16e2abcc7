//go:build linux

package ports

import (
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/egress"
	"box/box/internal/paths"
	"box/proxy"
)

func TestListen(t *testing.T) {
	all, err := Listen([]Port{{0, 3000}, {0, 3000}, {0, 4000}}, nil)
	boxtest.Must(t, err)
	taken := all.Ports()[0].Host
	if len(all) != 2 || taken == 0 {
		t.Fatalf("got %v", all.Ports())
	}
	for want, port := range map[string]Port{
		"in use on this machine": {taken, 80}, "not a port in the box": {1, 0}, "box's own": {0, paths.ProxyPort}, "both published": {5432, 80},
	} {
		_, err := Listen([]Port{port}, []uint16{5432})
		boxtest.WantHint(t, err, want)
	}
	policy := egress.Policy{Upstream: proxy.Upstream{HTTP: "http://localhost:3128"}}
	for want, port := range map[string]uint16{"published by a box": taken, "0 is not a port": 0, "own in every box": paths.ProxyPort, "uses it already": 3128} {
		boxtest.WantHint(t, CheckHostPorts([]uint16{port}, policy, "a"), want)
	}
	all.Close()
	boxtest.Must(t, CheckHostPorts([]uint16{taken}, policy, "a"))
}
