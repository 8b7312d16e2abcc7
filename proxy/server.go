package proxy

import (
	"context"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxHeaderBytes = 64 << 10
	maxConnections = 1024
	headerTimeout  = 30 * time.Second
	idleTimeout    = time.Minute
)

// discard silences net/http: what matters is in the network log, which is bounded.
var discard = log.New(io.Discard, "", 0)

// Config is what a [Server] needs.
type Config struct {
	// Box is the name to put in the command that a refusal suggests. Without one, it suggests none.
	Box string
	// Allowlist is the path of an [Allowlist] in JSON. While the file is
	// missing, empty or damaged, everything is refused.
	Allowlist string
	Log       *Log
	Network   Network
	// Routes may be nil.
	Routes Routes
	// Ask, if set, decides each connection to a host that is neither listed nor
	// denied. The connection waits, and its name is not looked up, until Ask returns.
	// A yes treats the host as listed for that one connection or request.
	Ask func(ctx context.Context, host Rule) bool
}

// A Server is the HTTP proxy of one box.
type Server struct {
	box       string
	allowlist allowlistFile
	log       *Log
	network   Network
	upstream  atomic.Pointer[func(*url.URL) (*url.URL, error)]
	transport *http.Transport
	routes    Routes
	ask       func(context.Context, Rule) bool
	// routed has connections of its own, which the allowlist has not cleared.
	routed *http.Transport
	slots  chan struct{}
	copier copier
	quotas quotas

	// exchanges is held for reading by each exchange that has yet to be logged.
	exchanges sync.RWMutex
}

// NewServer returns a server that connects directly until [Server.SetUpstream].
func NewServer(c Config) *Server {
	s := &Server{box: c.Box, log: c.Log, network: c.Network, routes: c.Routes, ask: c.Ask, slots: make(chan struct{}, maxConnections), copier: newCopier()}
	s.transport, s.routed = s.newTransport(), s.newTransport()
	s.allowlist.path, s.allowlist.onChange = c.Allowlist, s.transport.CloseIdleConnections
	s.SetUpstream(Upstream{})
	return s
}

// Serve answers proxy requests until ctx is done, and returns once every
// connection is closed and logged.
func (s *Server) Serve(ctx context.Context, l *net.TCPListener) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	server := newHTTPServer(func(w http.ResponseWriter, r *http.Request) { s.handle(ctx, w, r) })
	defer closeWhenDone(ctx, server)()
	err := server.Serve(&limitedListener{TCPListener: l, slots: s.slots, done: ctx.Done()})
	if ctx.Err() != nil {
		err = nil
	}
	cancel()
	s.exchanges.Lock()
	defer s.exchanges.Unlock()
	s.transport.CloseIdleConnections()
	s.routed.CloseIdleConnections()
	return err
}

func newHTTPServer(handler http.HandlerFunc) *http.Server {
	return &http.Server{
		Handler:           handler,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: headerTimeout,
		IdleTimeout:       idleTimeout,
		ConnState:         meterHeaders,
		ErrorLog:          discard,
	}
}

// handle takes the server's context and not the request's, which net/http
// cancels when a client has only finished sending.
func (s *Server) handle(ctx context.Context, w http.ResponseWriter, r *http.Request) {
	s.exchanges.RLock()
	defer s.exchanges.RUnlock()

	if self, ok := addressedToProxy(r); ok {
		s.serveSelf(ctx, w, r, self)
		return
	}
	t, err := targetOf(r)
	if err != nil {
		s.fail(w, target{host: clip(r.Host)}, reasonMalformed)
		return
	}
	if r.Method == http.MethodConnect {
		s.tunnel(ctx, w, t)
	} else {
		s.forward(ctx, w, r, r.URL.Scheme, t)
	}
}

func targetOf(r *http.Request) (target, error) {
	if r.Method != http.MethodConnect && r.URL.Scheme != "http" && r.URL.Scheme != "https" {
		return target{}, errors.New("not a proxy request")
	}
	if r.Method == http.MethodConnect {
		return parseTarget(r.URL.Host, httpsPort)
	}
	return parseTarget(r.URL.Host, defaultPort(r.URL.Scheme))
}

// closeWhenDone closes c when ctx is done, unless the returned function is called first.
func closeWhenDone(ctx context.Context, c io.Closer) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = c.Close() })
}
