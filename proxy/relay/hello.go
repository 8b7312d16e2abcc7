package relay

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
)

// TLSHandshake is the first byte of a TLS connection.
const TLSHandshake = 0x16

// ServerName reads a TLS ClientHello from r, and returns the server name in it, if any.
// ok is false if r doesn't start with a whole ClientHello.
func ServerName(r io.Reader) (name string, ok bool) {
	config := &tls.Config{
		MinVersion: tls.VersionTLS12,
		GetConfigForClient: func(hello *tls.ClientHelloInfo) (*tls.Config, error) {
			name, ok = hello.ServerName, true
			return nil, errors.New("only the name is needed")
		},
	}
	_ = tls.Server(readOnlyConn{reader: r}, config).Handshake()
	return name, ok
}

// A readOnlyConn lets crypto/tls parse a ClientHello, and keeps it from answering.
type readOnlyConn struct {
	net.Conn
	reader io.Reader
}

func (c readOnlyConn) Read(p []byte) (int, error) { return c.reader.Read(p) }
func (readOnlyConn) Write([]byte) (int, error)    { return 0, io.ErrClosedPipe }
