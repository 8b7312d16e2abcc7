package transparent

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"
)

const (
	tlsHandshakeRecord = 0x16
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

	sent := make(chan struct{})
	go func() {
		defer close(sent)
		pass(proxy, io.MultiReader(&opening, client))
	}()
	pass(client, replies)
	<-sent
}

func pass(dst *net.TCPConn, src io.Reader) {
	if _, err := io.Copy(dst, src); err != nil {
		// Send a reset, so that a truncated download doesn't look complete.
		_ = dst.SetLinger(0)
		_ = dst.Close()
		return
	}
	_ = dst.CloseWrite()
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
	if first, err := r.Peek(1); err == nil && first[0] == tlsHandshakeRecord {
		_ = tls.Server(readOnlyConn{reader: r}, &tls.Config{
			MinVersion: tls.VersionTLS12,
			GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
				host = hello.ServerName
				return nil, errors.New("only the name is needed")
			},
		}).Handshake()
		return host, true
	}
	request, err := http.ReadRequest(r)
	if err != nil {
		return "", false
	}
	return (&url.URL{Host: request.Host}).Hostname(), false
}

// A readOnlyConn lets crypto/tls parse a hello, and keeps it from answering.
type readOnlyConn struct {
	net.Conn
	reader io.Reader
}

func (c readOnlyConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
func (readOnlyConn) Write([]byte) (int, error)    { return 0, io.ErrClosedPipe }
