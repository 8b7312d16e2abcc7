//go:build linux

package sidecar

import (
	"net/netip"
	"testing"
)

func TestCanaryNeedsAnOffer(t *testing.T) {
	n, name := network{t.TempDir()}, "a"+CanaryDomain+"."
	if addrs, err := n.Lookup(t.Context(), name); err == nil {
		t.Fatalf("with no offer, %s is %v", name, addrs)
	}
	l, err := OfferCanary(n.sockets)
	must(t, err)
	defer l.Close()
	addrs, err := n.Lookup(t.Context(), name)
	must(t, err)
	if len(addrs) != 1 || addrs[0] != canaryAddress || !n.hasCanary() {
		t.Fatalf("%s is %v", name, addrs)
	}
	conn, err := n.Dial(t.Context(), netip.AddrPortFrom(addrs[0], 443))
	must(t, err)
	defer conn.Close()
	if got := conn.RemoteAddr().Network(); got != "unix" {
		t.Errorf("the canary was reached by %s", got)
	}
}
