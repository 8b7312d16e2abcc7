package proxy

import "net/netip"

// reach is who may connect to an address.
type reach int

const (
	forbidden reach = iota // nobody
	private                // a host that is listed by its exact name
	public
)

var (
	hostLoopback = netip.MustParseAddr("127.0.0.1")

	thisNetwork = netip.MustParsePrefix("0.0.0.0/8")
	nat64       = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour   = netip.MustParsePrefix("2002::/16")
	globalIPv6  = netip.MustParsePrefix("2000::/3")

	// Ranges that are not on the internet, beyond those that netip calls private.
	specialRanges = []netip.Prefix{
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier NAT and mesh VPNs
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's host agent
		netip.MustParsePrefix("192.0.0.0/24"),
		netip.MustParsePrefix("198.18.0.0/15"),
		netip.MustParsePrefix("240.0.0.0/4"),
		netip.MustParsePrefix("2001::/32"), // Teredo
	}
)

func reachOf(addr netip.Addr) reach {
	addr = embeddedIPv4(addr.WithZone(""))
	if !addr.IsGlobalUnicast() || thisNetwork.Contains(addr) {
		return forbidden
	}
	if addr.IsPrivate() || addr.Is6() && !globalIPv6.Contains(addr) {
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
