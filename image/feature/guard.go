package feature

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"syscall"
	"time"

	"golang.org/x/net/http/httpproxy"

	"box/proxy"
)

const (
	answerTimeout = 30 * time.Second
	// lookupTimeout is short because networks that need a proxy often don't answer for outside names.
	lookupTimeout = time.Second
)

// A guard keeps a download from turning on the user's machine and network. The
// user permitted the origin, wherever it is. Where its redirects and challenges
// lead is a stranger's choice, and must be HTTPS on the internet.
type guard struct {
	origin *url.URL
	roots  *x509.CertPool
}

func (g guard) isOrigin(u *url.URL) bool {
	port := func(u *url.URL) string { return cmp.Or(u.Port(), "443") }
	return u.Scheme == g.origin.Scheme && strings.EqualFold(u.Hostname(), g.origin.Hostname()) && port(u) == port(g.origin)
}

func (g guard) send(req *http.Request) (*http.Response, error) {
	isOrigin := g.isOrigin(req.URL)
	if !isOrigin && req.URL.Scheme != "https" {
		return nil, g.refusal(req.URL, "is not HTTPS")
	}
	check := func(addr netip.Addr) error {
		if proxy.IsPublic(addr) || isOrigin && (addr.IsLoopback() || addr.IsGlobalUnicast()) {
			return nil
		}
		return g.refusal(req.URL, "is a local or private address")
	}
	via, err := httpproxy.FromEnvironment().ProxyFunc()(req.URL)
	if err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: answerTimeout}
	if via == nil {
		// This sees the address being dialled, so a second DNS answer changes nothing.
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			addr, _ := netip.ParseAddrPort(address)
			return check(addr.Addr())
		}
	} else if !isOrigin {
		// The proxy resolves the name itself. Refuse what is known here to be private.
		ctx, cancel := context.WithTimeout(req.Context(), lookupTimeout)
		defer cancel()
		addrs, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", req.URL.Hostname())
		for _, addr := range addrs {
			if err := check(addr); err != nil {
				return nil, err
			}
		}
	}
	transport := http.Transport{
		Proxy:                 http.ProxyURL(via),
		DialContext:           dialer.DialContext,
		TLSClientConfig:       &tls.Config{RootCAs: g.roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:   answerTimeout,
		ResponseHeaderTimeout: answerTimeout,
		DisableKeepAlives:     true,
		DisableCompression:    true, // a digest is of the bytes as published
	}
	return transport.RoundTrip(req)
}

func (g guard) refusal(u *url.URL, why string) error {
	return problem("copy the Feature into the project and name it as ./FOLDER",
		"the download from %s leads to %q, which %s", g.origin.Host, u.Scheme+"://"+u.Host, why)
}

func isLoopback(host string) bool {
	addr, _ := netip.ParseAddr(host)
	return host == "localhost" || addr.IsLoopback()
}
