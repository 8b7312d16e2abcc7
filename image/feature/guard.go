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

// A guard stops a download from reaching the user's machine or private network. The user permitted the
// origin, so that may have a private address. Redirects and token URLs are chosen by the server, so
// they must be HTTPS to a public address.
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
		// Check the address being dialled, so that a changed DNS answer can't bypass the check.
		dialer.Control = func(_, address string, _ syscall.RawConn) error {
			addr, _ := netip.ParseAddrPort(address)
			return check(addr.Addr())
		}
	} else if !isOrigin {
		// The proxy resolves the name itself. Refuse the name if it resolves to a private address here.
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
		DisableCompression:    true, // the digest covers the bytes as published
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
