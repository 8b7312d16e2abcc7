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

// CanaryDomain holds the hosts that box check pretends are on the internet. They
// pass the proxy's checks like any other, but never leave this machine.
const CanaryDomain = ".box-check.invalid"

const canarySocket = "canary"

// canaryAddress is reserved for documentation, and is public to the proxy.
var canaryAddress = netip.MustParseAddr("192.0.2.213")

// OfferCanary returns a listener that gets what the proxy whose sockets are in
// dir lets through to a host in [CanaryDomain]. The offer ends with dir, so a
// late connection fails here and is not sent to the network.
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

// sparingCanaries keeps their names from a company's proxy.
func sparingCanaries(u proxy.Upstream) proxy.Upstream {
	u.NoProxy += "," + CanaryDomain
	return u
}
