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

	copyHint = "copy the Feature into the project and name it as ./FOLDER"
)

// A guard stops a download from reaching the user's machine or private network. The user permitted the
// origin, so that may have a private address. Redirects and token URLs are chosen by the server, so
// they must be HTTPS to a public address.
type guard struct {
	origin *url.URL
	roots  *x509.CertPool
}

// originOf returns where the download of a Feature starts.
func originOf(at ref) *url.URL {
	origin := &url.URL{Scheme: "https", Host: at.host}
	addr, _ := netip.ParseAddr(origin.Hostname())
	switch {
	case at.kind != registry:
	case at.host == "docker.io":
		origin.Host = "registry-1.docker.io"
	case origin.Hostname() == "localhost" || addr.IsLoopback():
		origin.Scheme = "http"
	}
	return origin
}

func (g guard) isOrigin(u *url.URL) bool {
	port := func(u *url.URL) string { return cmp.Or(u.Port(), "443") }
	return u.Scheme == g.origin.Scheme && strings.EqualFold(u.Hostname(), g.origin.Hostname()) && port(u) == port(g.origin)
}

// RoundTrip is called for each hop of a redirect.
func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	req.Header.Set("User-Agent", "box")
	isOrigin := g.isOrigin(req.URL)
	if !isOrigin {
		if req.URL.Scheme != "https" {
			return nil, g.refusal(req.URL, "is not HTTPS")
		}
		req.Header.Del("Authorization") // net/http would send the token to a subdomain or another port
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
	return problem(copyHint, "the download from %s leads to %q, which %s", g.origin.Host, u.Scheme+"://"+u.Host, why)
}
