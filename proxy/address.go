package proxy

import "net/netip"

// An addrClass says when the proxy may connect to an address.
type addrClass int

const (
	forbidden addrClass = iota // never
	private                    // only for a host that the allowlist names exactly
	public                     // for any allowed host
)

var (
	hostLoopback = netip.MustParseAddr("127.0.0.1")

	thisNetwork = netip.MustParsePrefix("0.0.0.0/8")
	nat64       = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour   = netip.MustParsePrefix("2002::/16")
	globalIPv6  = netip.MustParsePrefix("2000::/3")

	// specialRanges are not on the internet, although netip doesn't call them private.
	specialRanges = []netip.Prefix{
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier NAT and mesh VPNs
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"), // Teredo
	}
)

// IsPublic reports whether addr is on the internet, and so can't lead to this
// machine or to a private network.
func IsPublic(addr netip.Addr) bool { return classify(addr) == public }

func classify(addr netip.Addr) addrClass {
	// A zone names a local interface, and 6to4 goes through a tunnel that may end anywhere.
	indirect := addr.Unmap().Zone() != "" || sixToFour.Contains(addr)
	addr = embeddedIPv4(addr.WithZone(""))
	if !addr.IsGlobalUnicast() || thisNetwork.Contains(addr) {
		return forbidden
	}
	if indirect || addr.IsPrivate() || addr.Is6() && !globalIPv6.Contains(addr) {
		return private
	}
	for _, prefix := range specialRanges {
		if prefix.Contains(addr) {
			return private
		}
	}
	return public
}

// embeddedIPv4 returns the IPv4 address that an IPv6 one leads to, or addr itself.
func embeddedIPv4(addr netip.Addr) netip.Addr {
	b := addr.As16()
	switch {
	case nat64.Contains(addr):
		return netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(addr):
		return netip.AddrFrom4([4]byte(b[2:6]))
	}
	return addr.Unmap()
}
