package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/netip"
	"sync"
)

const tunnelEstablished = "HTTP/1.1 200 Connection established\r\n\r\n"

// tunnel answers a CONNECT request.
func (s *Server) tunnel(ctx context.Context, w http.ResponseWriter, t target) {
	g, err := s.admit(ctx, t)
	if err != nil {
		s.fail(w, t, err)
		return
	}
	if t.port == httpPort {
		s.tunnelHTTP(ctx, w, t)
		return
	}
	remote, err := s.connect(ctx, t, g)
	if err != nil {
		s.fail(w, t, err)
		return
	}
	defer remote.Close()

	x := s.begin(t)
	client, unread, err := acceptTunnel(w)
	if err != nil {
		x.end(0, 0, err)
		return
	}
	defer client.Close()
	x.end(s.splice(ctx, client, remote, s.meter(t), func() ([]byte, error) { return readOpening(client, unread, t) }))
}

// tunnelHTTP serves a tunnel to port 80, which Node's fetch asks for. It parses the HTTP inside, so
// that no request in the tunnel can name another host.
func (s *Server) tunnelHTTP(ctx context.Context, w http.ResponseWriter, t target) {
	client, unread, err := acceptTunnel(w)
	if err != nil {
		return
	}
	defer closeWhenDone(ctx, client)()
	l := listenOn(client, unread)
	_ = newHTTPServer(func(w http.ResponseWriter, r *http.Request) {
		if named, err := parseTarget(r.Host, httpPort); err != nil || named != t || r.Method == http.MethodConnect {
			s.fail(w, t, reasonOtherName)
			return
		}
		s.forward(ctx, w, r, "http", t)
	}).Serve(l)
}

// acceptTunnel takes over the client's connection and answers its CONNECT. It also returns the bytes
// that the client has already sent after that request.
func acceptTunnel(w http.ResponseWriter) (net.Conn, *bytes.Reader, error) {
	conn, rw, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, nil, err
	}
	if _, err := io.WriteString(conn, tunnelEstablished); err != nil {
		_ = conn.Close()
		return nil, nil, err
	}
	unread, _ := rw.Peek(rw.Reader.Buffered())
	return conn, bytes.NewReader(unread), nil
}

// splice copies both ways until both sides have finished. Nothing goes to
// remote before opening has read and approved the client's first bytes; the
// other way starts at once, because in some protocols the server speaks first.
func (s *Server) splice(ctx context.Context, client, remote net.Conn, m *meter, opening func() ([]byte, error)) (sent, received int64, err error) {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	defer closeWhenDone(ctx, client)()
	defer closeWhenDone(ctx, remote)()

	pump := func(dst net.Conn, src io.Reader) int64 {
		n, err := s.copier.copy(dst, src)
		if err != nil || closeWrite(dst) != nil {
			abort()
		}
		return n
	}
	done := make(chan int64)
	go func() { done <- pump(client, remote) }()

	first, err := opening()
	if err == nil && len(first) > 0 {
		if err = m.take(len(first)); err == nil {
			_, err = remote.Write(first)
		}
	}
	if err != nil {
		abort()
		return 0, <-done, err
	}
	sent = int64(len(first)) + pump(remote, m.reader(client))
	return sent, <-done, nil
}

// Relay connects each client of l to one port of the host's loopback, which
// the user named, until ctx is done. It returns once every connection is logged.
func (s *Server) Relay(ctx context.Context, l *net.TCPListener, port uint16) error {
	var relays sync.WaitGroup
	defer relays.Wait()
	defer closeWhenDone(ctx, l)()
	limited := &limitedListener{TCPListener: l, slots: s.slots, done: ctx.Done()}
	for {
		client, err := limited.Accept()
		if errors.Is(err, net.ErrClosed) {
			return nil
		} else if err != nil {
			return err
		}
		relays.Go(func() { s.relay(ctx, client, port) })
	}
}

func (s *Server) relay(ctx context.Context, client net.Conn, port uint16) {
	s.inFlight.RLock()
	defer s.inFlight.RUnlock()
	defer client.Close()

	t := target{host: "localhost", port: port}
	x := s.begin(t)
	if s.log.failure() != nil {
		x.end(0, 0, reasonNoLog)
		return
	}
	remote, err := s.network.Dial(ctx, netip.AddrPortFrom(hostLoopback, port))
	if err != nil {
		x.end(0, 0, err)
		return
	}
	defer remote.Close()
	x.end(s.splice(ctx, client, remote, s.meter(t), func() ([]byte, error) { return nil, nil }))
}
