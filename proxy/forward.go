package proxy

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"time"

	"box/proxy/relay"
)

// responseTimeout ends a request whose client may have gone. The proxy can't detect that, because a
// closed connection looks the same as a half-closed one.
const responseTimeout = 10 * time.Minute

// A dialPlan tells the transport how to connect for a request that has been admitted.
type dialPlan struct {
	target target
	grant  grant
	via    *url.URL
	// dial, if set, is used instead of any other way to connect.
	dial func() (net.Conn, error)
}

type dialPlanKey struct{}

func dialPlanFrom(ctx context.Context) dialPlan {
	p, _ := ctx.Value(dialPlanKey{}).(dialPlan)
	return p
}

func (s *Server) newTransport() *http.Transport {
	return &http.Transport{
		Proxy: func(r *http.Request) (*url.URL, error) { return dialPlanFrom(r.Context()).via, nil },
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(ctx, connectTimeout)
			defer cancel()
			p := dialPlanFrom(ctx)
			if p.dial != nil {
				return p.dial()
			}
			if p.via != nil {
				return s.dialUpstream(ctx, p.via)
			}
			return s.dialDirect(ctx, p.target, p.grant)
		},
		ReadBufferSize:         smallBuffer / 4, // a download needs it smaller than the buffers that it is read with
		DisableCompression:     true,
		MaxIdleConns:           128,
		MaxIdleConnsPerHost:    64,
		IdleConnTimeout:        idleTimeout,
		TLSHandshakeTimeout:    connectTimeout,
		ResponseHeaderTimeout:  responseTimeout,
		MaxResponseHeaderBytes: 1 << 20,
	}
}

// forward passes on one HTTP request that is not a CONNECT. Its scheme is https when a client such as
// Axios expects the proxy to do the TLS.
func (s *Server) forward(ctx context.Context, w http.ResponseWriter, r *http.Request, scheme string, t target) {
	p := dialPlan{target: t}
	var err error
	if p.grant, err = s.admit(ctx, t); err == nil {
		p.via, err = s.upstreamFor(ctx, scheme, t, p.grant)
	}
	if err != nil {
		s.fail(w, t, err)
		return
	}

	m := s.meter(t)
	if err := m.take(len(r.Method) + len(r.URL.RequestURI()) + int(headerSize(r.Header))); err != nil {
		s.explain(w, t, err)
		return
	}

	ctx = context.WithValue(ctx, dialPlanKey{}, p)
	// Without this value, ReverseProxy passes a cut-off response on as complete.
	ctx = context.WithValue(ctx, http.ServerContextKey, r.Context().Value(http.ServerContextKey))

	var count traffic
	pending := s.begin(t)
	// Deferred, because ReverseProxy panics to abort a broken response.
	defer func() { pending.end(count.sent.Load(), count.received.Load(), nil) }()
	var large download
	defer large.close(s.copier)
	(&httputil.ReverseProxy{
		Transport:     s.transport,
		FlushInterval: -1,
		BufferPool:    s.copier,
		ErrorLog:      discard,
		Rewrite: func(pr *httputil.ProxyRequest) {
			host := t.authority(scheme)
			pr.Out.URL.Scheme, pr.Out.URL.Host, pr.Out.URL.RawQuery = scheme, host, r.URL.RawQuery
			pr.Out.Host = host
			count.sent.Add(int64(len(r.Method)+len(r.URL.RequestURI())) + headerSize(pr.Out.Header))
			if pr.Out.Body != nil {
				pr.Out.Body = countedBody{m.body(pr.Out.Body), &count.sent}
			}
			if m.limit.Bytes != 0 {
				pr.Out.Trailer = nil // trailers would bypass the upload quota
			}
		},
		ModifyResponse: func(resp *http.Response) error {
			count.received.Add(headerSize(resp.Header))
			if stream, ok := resp.Body.(io.ReadWriteCloser); ok {
				resp.Body = countedStream{countedBody{stream, &count.received}, stream, &count.sent, m}
			} else {
				large.takeOver(resp, s.copier)
				resp.Body = countedBody{resp.Body, &count.received}
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			pending.end(count.sent.Load(), 0, err)
			s.explain(w, t, err)
		},
	}).ServeHTTP(w, r.WithContext(large.trace(ctx)))
	count.received.Add(large.finish(w))
}

type traffic struct{ sent, received atomic.Int64 }

func headerSize(h http.Header) (n int64) {
	for key, values := range h {
		for _, value := range values {
			n += int64(len(key) + len(": \r\n") + len(value))
		}
	}
	return n
}

type countedBody struct {
	io.ReadCloser
	read *atomic.Int64
}

func (b countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	b.read.Add(int64(n))
	return n, err
}

// countedStream is the body of a response that switched protocols, as for a WebSocket.
type countedStream struct {
	countedBody
	stream  io.WriteCloser
	written *atomic.Int64
	meter   *meter
}

func (s countedStream) Write(p []byte) (int, error) {
	if err := s.meter.take(len(p)); err != nil {
		return 0, err
	}
	n, err := s.stream.Write(p)
	s.written.Add(int64(n))
	return n, err
}

func (s countedStream) CloseWrite() error { return relay.CloseWrite(s.stream) }
