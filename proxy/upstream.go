package proxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"box/proxy/relay"
)

// upstreamLookupTimeout is short because networks that need a proxy often
// don't answer for outside names at all.
const upstreamLookupTimeout = time.Second

// Upstream is a company's HTTP or HTTPS proxy. Its fields mean the same as HTTP_PROXY, HTTPS_PROXY and
// NO_PROXY. The URLs may contain passwords.
type Upstream struct {
	HTTP    string `json:"http"`
	HTTPS   string `json:"https"`
	NoProxy string `json:"no_proxy"`
}

// SetUpstream sends later connections through u. The allowlist still applies to them.
func (s *Server) SetUpstream(u Upstream) {
	config := httpproxy.Config{HTTPProxy: u.HTTP, HTTPSProxy: u.HTTPS, NoProxy: u.NoProxy}
	choose := config.ProxyFunc()
	s.upstream.Store(&choose)
}

// upstreamFor returns the upstream proxy for t, or nil to go direct.
func (s *Server) upstreamFor(ctx context.Context, scheme string, t target, g grant) (*url.URL, error) {
	via, err := (*s.upstream.Load())(&url.URL{Scheme: scheme, Host: t.String()})
	if via == nil || g == byName {
		return via, err
	}
	// The upstream proxy resolves the name itself. Refuse the name if it resolves to a private address
	// here, and pass it on if it doesn't resolve here at all.
	ctx, cancel := context.WithTimeout(ctx, upstreamLookupTimeout)
	defer cancel()
	_, err = s.resolve(ctx, t, g)
	if refusal, ok := errors.AsType[reason](err); ok {
		return nil, refusal
	}
	return via, nil
}

// dialUpstream connects to a proxy that the user named, so any address will do.
func (s *Server) dialUpstream(ctx context.Context, via *url.URL) (net.Conn, error) {
	t, err := parseTarget(via.Host, defaultPort(via.Scheme))
	if err != nil {
		return nil, fmt.Errorf("upstream proxy: %w", err)
	}
	addrs := []netip.Addr{hostLoopback}
	if _, isAddr := t.addr(); isAddr || !t.isLocal() {
		if addrs, err = s.lookup(ctx, t); err != nil {
			return nil, fmt.Errorf("upstream proxy: %w", err)
		}
	}
	conn, err := s.dialAny(ctx, addrs, t.port)
	if err != nil {
		return nil, fmt.Errorf("upstream proxy: %w", err)
	}
	return conn, nil
}

// connectVia asks an upstream proxy for a tunnel to t.
func (s *Server) connectVia(ctx context.Context, via *url.URL, t target) (net.Conn, error) {
	conn, err := s.dialUpstream(ctx, via)
	if err != nil {
		return nil, err
	}
	if via.Scheme == "https" {
		conn = tls.Client(conn, &tls.Config{ServerName: via.Hostname(), MinVersion: tls.VersionTLS12})
	}
	defer relay.CloseWhenDone(ctx, conn)()
	if err := requestTunnel(conn, via.User, t); err != nil {
		_ = conn.Close()
		return nil, fmt.Errorf("upstream proxy: %w", err)
	}
	return conn, nil
}

func requestTunnel(conn net.Conn, user *url.Userinfo, t target) error {
	req := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: t.String()}, Host: t.String(), Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		req.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := req.Write(conn); err != nil {
		return err
	}
	// Read one byte at a time, because the bytes after the header belong to the tunnel.
	header := io.LimitReader(byteReader{conn}, maxHeaderBytes)
	resp, err := http.ReadResponse(bufio.NewReader(header), req) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return err
	}
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("it answered %d %s", resp.StatusCode, strings.ToLower(http.StatusText(resp.StatusCode)))
	}
	return nil
}

type byteReader struct{ io.Reader }

func (r byteReader) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }

func defaultPort(scheme string) uint16 {
	if scheme == "https" {
		return httpsPort
	}
	return httpPort
}
