package proxy

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

const (
	httpPort  = 80
	httpsPort = 443

	maxNameLength  = 253
	maxLabelLength = 63
)

var errNameLength = fmt.Errorf("a host name has 1 to %d characters", maxNameLength)

// A target is the host and port that a client asks for. The host is normalised, and that one form is
// matched, logged and resolved.
type target struct {
	host string
	port uint16
}

// parseTarget reads "host" or "host:port".
func parseTarget(authority string, defaultPort uint16) (target, error) {
	t := target{port: defaultPort}
	host := authority
	if i := strings.LastIndexByte(authority, ':'); i > strings.LastIndexByte(authority, ']') {
		port, err := strconv.ParseUint(authority[i+1:], 10, 16)
		if err != nil || port == 0 {
			return target{}, errors.New("the port must be a number from 1 to 65535")
		}
		host, t.port = authority[:i], uint16(port)
	}
	var err error
	if strings.HasPrefix(host, "[") && strings.HasSuffix(host, "]") {
		t.host, err = normalizeIPv6(host[1 : len(host)-1])
	} else {
		t.host, err = normalizeName(host)
	}
	return t, err
}

func normalizeIPv6(s string) (string, error) {
	addr, err := netip.ParseAddr(s)
	if err != nil || !addr.Is6() || addr.Zone() != "" {
		return "", errors.New("brackets must hold an IPv6 address")
	}
	return addr.Unmap().String(), nil
}

// normalizeName accepts a DNS name or a dotted IPv4 address.
func normalizeName(s string) (string, error) {
	for _, r := range s {
		if !isNameRune(r) {
			return "", fmt.Errorf("a host name can't contain %q", r)
		}
	}
	s = strings.ToLower(strings.TrimSuffix(s, "."))
	if s == "" || len(s) > maxNameLength {
		return "", errNameLength
	}
	labels := strings.Split(s, ".")
	for _, label := range labels {
		if label == "" || len(label) > maxLabelLength || label[0] == '-' {
			return "", fmt.Errorf("each part of a host name has 1 to %d characters and starts with a letter or digit", maxLabelLength)
		}
	}
	// Resolvers read 2130706433 and 0x7f.1 as addresses, each in its own way.
	if isNumber(labels[len(labels)-1]) {
		if _, err := netip.ParseAddr(s); err != nil {
			return "", errors.New("an IPv4 address is four numbers from 0 to 255")
		}
	}
	return s, nil
}

func isNameRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '.' || r == '-' || r == '_'
}

func isNumber(label string) bool {
	if hex, ok := strings.CutPrefix(label, "0x"); ok {
		return strings.Trim(hex, "0123456789abcdef") == ""
	}
	return strings.Trim(label, "0123456789") == ""
}

// addr returns the host as an address, if it is one.
func (t target) addr() (netip.Addr, bool) {
	addr, err := netip.ParseAddr(t.host)
	return addr, err == nil
}

// isLocal reports, without a DNS lookup, whether the host is this machine or another address that is
// always refused, such as a link-local one.
func (t target) isLocal() bool {
	if addr, ok := t.addr(); ok {
		return classify(addr) == forbidden
	}
	return t.host == "localhost" || strings.HasSuffix(t.host, ".localhost")
}

func (t target) onWebPort() bool { return t.port == httpPort || t.port == httpsPort }

// rule returns the narrowest rule that allows t.
func (t target) rule() Rule {
	if t.onWebPort() {
		return Rule{host: t.host}
	}
	return Rule{host: t.host, port: t.port}
}

func (t target) String() string { return net.JoinHostPort(t.host, strconv.Itoa(int(t.port))) }

// authority returns t as a URL spells it, without the scheme's default port.
func (t target) authority(scheme string) string {
	return strings.TrimSuffix(t.String(), ":"+strconv.Itoa(int(defaultPort(scheme))))
}
