package proxy

import (
	"net/netip"
	"strings"
	"testing"
)

// This test only classifies addresses. It dials nothing.
func TestClassify(t *testing.T) {
	for _, tt := range []struct {
		kind, addrs string
		want        addrClass
	}{
		{"loopback", "127.0.0.1 127.9.9.9 ::1", forbidden},
		{"unspecified", "0.0.0.0 0.1.2.3 ::", forbidden},
		{"link-local", "169.254.1.1 fe80::1 fe80::1%lo", forbidden},
		{"multicast and broadcast", "224.0.0.1 ff02::1 255.255.255.255", forbidden},
		{"forbidden IPv4 inside IPv6", "::ffff:127.0.0.1 64:ff9b::7f00:1 2002:a9fe:101::", forbidden},
		{"private", "10.0.2.2 172.16.0.1 172.31.0.1 192.168.1.1 fd00::1 fec0::1", private},
		{"reserved", "100.64.0.1 168.63.129.16 192.0.0.1 198.18.0.1 240.0.0.1", private},
		{"private IPv4 inside IPv6", "::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 2002:a00:1::", private},
		{"Teredo and 6to4", "2001::1 2002:cb00:7101::", private},
		{"with a zone", "2001:db8::1%lo 2002:cb00:7101::%lo 64:ff9b::203.0.113.1%lo", private},
		{"public", "203.0.113.1 172.32.0.1 100.128.0.1 2001:db8::1 2003::1", public},
		{"public IPv4 inside IPv6", "::ffff:203.0.113.1 64:ff9b::203.0.113.1", public},
	} {
		for text := range strings.FieldsSeq(tt.addrs) {
			addr := netip.MustParseAddr(text)
			if got := classify(addr); got != tt.want || IsPublic(addr) != (tt.want == public) {
				t.Errorf("%s: classify(%s) = %v, want %v; IsPublic = %v", tt.kind, addr, got, tt.want, IsPublic(addr))
			}
		}
	}
	if IsPublic(netip.Addr{}) {
		t.Error("the zero address is public")
	}
}
