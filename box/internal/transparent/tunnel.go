package transparent

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"box/proxy/relay"
)

const (
	// accessDenied is a TLS record with the access_denied alert.
	accessDenied = "\x15\x03\x03\x00\x02\x02\x31"
	// maxOpening limits the HTTP header or TLS ClientHello. It matches the proxy's limit.
	maxOpening     = 128 << 10
	openingTimeout = 30 * time.Second
)

// tunnel joins client to the host that it names, through the proxy.
func (s *Server) tunnel(client *net.TCPConn, port uint16) {
	defer client.Close()
	var opening bytes.Buffer
	_ = client.SetReadDeadline(time.Now().Add(openingTimeout))
	host, secure := readHost(bufio.NewReader(io.TeeReader(io.LimitReader(client, maxOpening), &opening)))
	if host == "" {
		return
	}
	_ = client.SetReadDeadline(time.Time{})

	proxy, err := net.DialTCP("tcp", nil, net.TCPAddrFromAddrPort(s.proxy))
	if err != nil {
		return
	}
	defer proxy.Close()
	// Write refuses the control characters that a TLS server name may hold.
	target := net.JoinHostPort(host, strconv.Itoa(int(port)))
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target}
	if request.Write(proxy) != nil {
		return
	}
	// No timeout: the proxy may be waiting for the user to allow the host.
	replies := bufio.NewReader(proxy)
	response, err := http.ReadResponse(replies, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return
	}
	if response.StatusCode != http.StatusOK {
		refuse(client, response, secure)
		return
	}

	// The bytes that were read ahead are in the buffers, so each direction reads through those.
	pass := func(src io.Reader) relay.Copy {
		return func(dst io.Writer, _ io.Reader) error {
			_, err := io.Copy(dst, src)
			if err != nil {
				// Close with a reset, so that a truncated download doesn't look complete.
				_, _ = client.SetLinger(0), proxy.SetLinger(0)
			}
			return err
		}
	}
	relay.Join(context.Background(), client, proxy, pass(io.MultiReader(&opening, client)), pass(replies))
}

// refuse passes the proxy's refusal on to the client. A TLS client gets only an alert, which can't
// carry the explanation.
func refuse(client *net.TCPConn, response *http.Response, secure bool) {
	_ = client.SetDeadline(time.Now().Add(time.Second))
	if secure {
		_, _ = io.WriteString(client, accessDenied)
	} else {
		_ = response.Write(client)
	}
	// Closing with a request body unread would reset the connection and lose the reply.
	_ = client.CloseWrite()
	_, _ = io.Copy(io.Discard, client)
}

// readHost returns the host that a TLS hello or an HTTP request names, or "".
func readHost(r *bufio.Reader) (host string, secure bool) {
	if first, err := r.Peek(1); err == nil && first[0] == relay.TLSHandshake {
		host, _ = relay.ServerName(r)
		return host, true
	}
	request, err := http.ReadRequest(r)
	if err != nil {
		return "", false
	}
	return (&url.URL{Host: request.Host}).Hostname(), false
}
