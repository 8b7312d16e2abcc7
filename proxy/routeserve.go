package proxy

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"strings"
	"sync/atomic"
)

// noteBare marks, in the log, a request that was passed on without the secret.
const noteBare = "no placeholder"

// addressedToProxy reports whether r is for the proxy's own address, and returns that.
func addressedToProxy(r *http.Request) (target, bool) {
	local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	t, err := parseTarget(r.Host, httpPort)
	return t, ok && err == nil && int(t.port) == local.Port && (t.host == local.IP.String() || t.host == "localhost")
}

// serveSelf also serves the clients that ignore NO_PROXY, and ask the proxy for a way to itself.
func (s *Server) serveSelf(ctx context.Context, w http.ResponseWriter, r *http.Request, self target) {
	serve := func(w http.ResponseWriter, r *http.Request) { s.serveRoute(ctx, w, r, self) }
	if r.Method != http.MethodConnect {
		serve(w, r)
	} else if client, unread, err := establish(w); err == nil {
		defer closeWhenDone(ctx, client)()
		_ = newHTTPServer(serve).Serve(listenOn(client, unread))
	}
}

// A call is one request on its way through a route.
type call struct {
	Lease
	service service
	// self is the proxy's address in the box, and path what follows the route's name.
	self  target
	path  string
	plan  plan
	meter *meter
	count traffic
	// head is the size of the request but for its body and the secret. It counts once there is a connection.
	head int64
	// uploaded means that the request's body has been read to its end.
	uploaded atomic.Bool
}

func (s *Server) serveRoute(serverCtx context.Context, w http.ResponseWriter, r *http.Request, self target) {
	// It ends with the request, so that nobody pays for an answer that has no reader.
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(serverCtx, cancel)()

	path := strings.TrimPrefix(r.URL.EscapedPath(), "/")
	name, _, _ := strings.Cut(path, "/")
	c := &call{self: self, path: path[len(name):], service: service{target: self}}
	placeholder := placeholderIn(r.Header)
	err := ErrNoRoute
	if s.routes != nil {
		c.Lease, err = s.routes(ctx, name, placeholder, cancel)
	}
	if err == nil {
		err = s.admitCall(ctx, c, r)
	}

	entry := Entry{Host: c.service.host, Port: c.service.port, Route: clip(name), Method: clip(r.Method), Path: clip(cmp.Or(c.path, "/"))}
	if placeholder == "" {
		entry.Reason = noteBare
	}
	x := s.beginEntry(entry)
	fail := func(w http.ResponseWriter, _ *http.Request, err error) {
		x.end(c.count.sent.Load(), 0, err)
		c.explain(w, entry, err)
	}
	if err != nil {
		fail(w, r, err)
		return
	}
	// Deferred, because ReverseProxy panics to abort a broken response.
	defer func() { x.end(c.count.sent.Load(), c.count.received.Load(), nil) }()
	_ = http.NewResponseController(w).EnableFullDuplex()
	(&httputil.ReverseProxy{
		FlushInterval: -1,
		ErrorLog:      discard,
		ErrorHandler:  fail,
		Rewrite:       c.rewrite,
		Transport: roundTripper(func(out *http.Request) (*http.Response, error) {
			// Not out's own context, through which 1xx headers would reach the box unscrubbed.
			resp, err := c.roundTrip(s.routed, out.WithContext(context.WithValue(ctx, planKey{}, c.plan)))
			if err == nil {
				x.entry.Status = resp.StatusCode
			}
			// In full duplex, net/http drops without warning a connection whose request outlasts its answer.
			if out.Body != nil && !c.uploaded.Load() {
				w.Header().Set("Connection", "close")
			}
			return resp, err
		}),
	}).ServeHTTP(w, r.WithContext(ctx))
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// methodInQuery is how some frameworks let a query overrule the method.
var methodInQuery = lazyRegexp(`(?i)^(_method|\$?(x-)?http[-_]?method([-_]override)?)$`)

// admitCall is to a route what admit is to the allowlist, of which only Deny and Upload apply.
func (s *Server) admitCall(ctx context.Context, c *call, r *http.Request) (err error) {
	if c.service, err = parseService(c.URL); err != nil {
		return err
	}
	t := c.service.target
	switch list := s.allowlist.current(); {
	case !list.intact:
		return reasonNoList
	case list.denies(t):
		return reasonDenied
	case s.log.failure() != nil:
		return reasonNoLog
	case strings.Contains(strings.ToLower(r.Header.Get("Upgrade")), "websocket"):
		return reasonUpgrade
	}
	if err := c.permits(r.Method, c.path); err != nil {
		return err
	}
	for key := range r.URL.Query() {
		if methodInQuery().MatchString(key) {
			return reasonAmbiguous
		}
	}
	c.meter, c.plan = s.meter(t), plan{target: t, grant: byName, dial: c.Dial}
	if !s.quotas.take(c.meter.limit, t.host, int64(len(r.Method)+len(r.URL.RequestURI()))+headerSize(r.Header)) {
		return reasonQuota
	}
	if c.Dial == nil {
		c.plan.via, err = s.upstreamFor(ctx, c.service.scheme, t, byName)
	}
	return err
}

// explain puts its message where curl shows it, and where hf does.
func (c *call) explain(w http.ResponseWriter, e Entry, err error) {
	status, message := http.StatusBadGateway, fmt.Sprintf("box could not use the route %s: %v", e.Route, err)
	refusal, refused := refusalIn(err)
	if refused {
		status, message = http.StatusForbidden, fmt.Sprintf("box refused %s %s on the route %s (%s)", e.Method, e.Path, e.Route, refusal)
		w.Header().Set(shouldRetry, "false")
	}
	if refusal == reasonUpgrade {
		status = http.StatusUpgradeRequired // on which Codex falls back at once
	} else if refusal == reasonNoRule && c.Refusal != "" {
		message += ": " + c.Refusal
	}
	if url, ok := xetRefusal(e.Route, c.path); ok && c.Hub && refusal == reasonNoRule {
		status = http.StatusSeeOther
		w.Header().Set("Location", url)
	}
	message = printable(message)
	w.Header().Set("X-Error-Message", message)
	w.Header().Set("Connection", "close")
	http.Error(w, message, status)
}
