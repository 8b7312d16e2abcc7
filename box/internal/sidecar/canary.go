//go:build linux

package sidecar

import (
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"box/box/internal/disk"
	"box/proxy"
)

// CanaryDomain is the domain of the fake internet hosts that box check uses. Connections to them go
// through the proxy's checks like any other, but never leave this machine.
const CanaryDomain = ".box-check.invalid"

const canarySocket = "canary"

// canaryAddress is in a range reserved for documentation. The proxy treats it as public.
var canaryAddress = netip.MustParseAddr("192.0.2.213")

// OfferCanary returns a listener for the connections that the proxy allows to hosts in
// [CanaryDomain]. dir holds the proxy's sockets. The socket file stays until dir is removed, so a
// late connection fails instead of going to the network.
func OfferCanary(dir string) (net.Listener, error) {
	return disk.Listen(filepath.Join(dir, canarySocket))
}

func (n network) hasCanary() bool {
	_, err := os.Lstat(filepath.Join(n.sockets, canarySocket))
	return err == nil
}

func isCanaryName(name string) bool {
	return strings.HasSuffix(strings.TrimSuffix(name, "."), CanaryDomain)
}

func (n network) lookupCanary(name string) ([]netip.Addr, error) {
	if !n.hasCanary() {
		return nil, &net.DNSError{Err: "no such host", Name: name, IsNotFound: true}
	}
	return []netip.Addr{canaryAddress}, nil
}

// exceptCanaries returns u with the canary's names excluded from the upstream proxy.
func exceptCanaries(u proxy.Upstream) proxy.Upstream {
	u.NoProxy += "," + CanaryDomain
	return u
}
