package proxy

import (
	"bufio"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
)

const realKey = "made-up-real-key"

type routeFixture struct {
	*fixture
	placeholder string
	rejections  atomic.Int32
}

// newRoute serves the route "api" to url, on a proxy whose allowlist is empty.
func newRoute(t *testing.T, url string, origin net.Addr) *routeFixture {
	f := &routeFixture{placeholder: NewPlaceholder()}
	route := Route{Name: "api", URL: url, Header: "X-Key", Prefix: "k ", Allow: permitsOf(t, "GET,POST /v1/**"), Refusal: "only v1"}
	f.fixture = newRoutedFixture(t, origin, func(_ context.Context, name, placeholder string, _ func()) (Lease, error) {
		l := Lease{Route: route, Rejected: func() { f.rejections.Add(1) }}
		if name != "api" || placeholder != "" && placeholder != f.placeholder {
			return Lease{}, ErrNoRoute
		} else if placeholder != "" {
			l.Secret = realKey
		}
		return l, nil
	})
	return f
}

func (f *routeFixture) request(line string, headers ...string) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: %s\r\nAuthorization: Bearer sk-%s\r\n%s\r\n", line, f.addr, f.placeholder, strings.Join(append(headers, ""), "\r\n"))
}

// raw returns every byte of the answer.
func (f *routeFixture) raw(line string, headers ...string) string {
	_, r := f.send(f.request(line, append(headers, "Connection: close")...))
	text, err := io.ReadAll(r)
	must(f.t, err)
	return string(text)
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in %q", part, text)
		}
	}
}

func TestRouteAddsTheSecret(t *testing.T) {
	seen := make(chan string, 1)
	f := newRoute(t, "http://private.test/base/", serveHTTP(t, func(_ http.ResponseWriter, r *http.Request) { seen <- fmt.Sprint(r.Host, r.RequestURI, " ", r.Header) }))
	const want = "private.test/base/v1/a%2Fb?q=1 map[Accept-Encoding:[identity] X-Key:[k " + realKey + "]]"
	wantIn(t, f.raw("GET /api/v1/a%2Fb?q=1", "X-Key: own", "X_Key: own", "Cookie: a=b", "X-Api-Key: own", "X-Other: "+f.placeholder, "Accept-Encoding: br",
		"X-HTTP-Method-Override: DELETE", "X_Method_Override: DELETE", "X-Original-URL: /admin", "Connection: X-Key, Upgrade", "Upgrade: h2c"), "200 OK")
	expect(t, <-seen, want)

	wantIn(t, f.raw("GET http://"+f.addr+"/api/v1/a%2Fb?q=1"), "200 OK")
	expect(t, <-seen, want)

	conn, r, _ := f.connect(f.addr)
	_, _ = io.WriteString(conn, f.request("GET /api/v1/a%2Fb?q=1"))
	readResponse(t, r)
	expect(t, <-seen, want)

	f.get("http://" + f.addr + "/api/v1/bare")
	expect(t, <-seen, "private.test/base/v1/bare map[Accept-Encoding:[identity]]")

	status, _ := f.get("http://private.test/base/v1/a")
	wantIn(t, status, "403", "not on the allowlist")

	e := f.entries()[0]
	expect(t, fmt.Sprintln(e.Decision, e.Host, e.Route, e.Method, e.Path, e.Status, e.BytesSent > 0), "allowed private.test api GET /v1/a%2Fb 200 true\n")
}

func TestRouteRefusals(t *testing.T) {
	f := newRoute(t, "http://api.test", serveHTTP(t, func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(io.Discard, r.Body) }))
	wantIn(t, f.raw("DELETE /api/v1/a"), "403", "X-Error-Message: box refused DELETE /v1/a on the route api (not allowed by the route): only v1")
	wantIn(t, f.raw("GET /api/v1/../a"), "403", "servers differ")
	wantIn(t, f.raw("POST /api/v1/a?_method=DELETE"), "403", "servers differ")
	wantIn(t, f.raw("GET /api/v1/a", "Upgrade: WebSocket"), "426")
	wantIn(t, f.raw("GET /other/v1/a"), "403", "no such route")
	for list, want := range map[string]string{`{"deny": ["api.test"]}`: "(denied)", `{"upload": {"bytes": 9}}`: "upload limit", `{"deny": [`: "damaged"} {
		must(t, os.WriteFile(f.allowlist.path, []byte(list), 0o600))
		wantIn(t, f.raw("GET /api/v1/a"), "403", want)
	}
	expect(t, f.network.activity(), "[] []")
	f.allow()
	wantIn(t, f.raw("GET /api/v1/a"), "200 OK")
	must(t, os.WriteFile(f.allowlist.path, []byte(`{"upload": {"bytes": 999, "since": "2030-01-01T00:00:00Z"}}`), 0o600))
	_, r := f.send(f.request("POST /api/v1/a", "Content-Length: 2000") + strings.Repeat("x", 2000))
	_, body := readResponse(t, r)
	wantIn(t, body, "upload limit")
	for _, e := range f.entries() {
		if _, ok := e.Remedy(Allowlist{}); ok || e.BytesSent > 999 {
			t.Errorf("logged %+v", e)
		}
	}
}

func TestRouteVerifiesTLS(t *testing.T) {
	origin := httptest.NewUnstartedServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the request arrived") }))
	origin.Config.ErrorLog = discard
	origin.StartTLS()
	defer origin.Close()
	f := newRoute(t, "https://example.com", origin.Listener.Addr())
	wantIn(t, f.raw("GET /api/v1/a"), "502", "certificate")
	expect(t, f.entries()[0].BytesSent, 0)
}

func TestRouteHidesEchoes(t *testing.T) {
	f := newRoute(t, "http://api.test", serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		key := r.Header.Get("X-Key")
		w.Header().Set("X-Echo", key)
		w.Header().Set("X-"+realKey, "1")
		w.Header().Set("Set-Cookie", "session=made-up")
		switch r.URL.Path {
		case "/v1/401":
			w.WriteHeader(http.StatusEarlyHints)
			w.Header().Set("Trailer", "X-Late")
			http.Error(w, "bad key "+key, http.StatusUnauthorized)
			w.Header().Set("X-Late", key)
		case "/v1/gzip", "/v1/br":
			w.Header().Set("Content-Encoding", r.URL.Path[len("/v1/"):])
			z := gzip.NewWriter(w)
			_, _ = io.WriteString(z, "packed "+key)
			_ = z.Close()
		default:
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, realKey+"\r\n\r\n")
			_ = conn.Close()
		}
	}))
	for path, want := range map[string][]string{
		"401": {"bad key k ****************\n", "X-Echo: k ***", "X-Should-Retry: false"}, "gzip": {"packed k ***"}, "br": {"502"}, "garbage": {"502", "***"},
	} {
		answer := f.raw("GET /api/v1/" + path)
		if wantIn(t, answer, want...); strings.Contains(strings.ToLower(answer), "made-up") {
			t.Errorf("the box got %q", answer)
		}
	}
	f.get("http://" + f.addr + "/api/v1/401")
	unauthorized := 0
	for _, e := range f.entries() {
		if strings.Contains(e.Reason, realKey) {
			t.Errorf("logged %+v", e)
		} else if e.Unauthorized() {
			unauthorized++
		}
	}
	expect(t, unauthorized, 1)
	expect(t, f.rejections.Load(), 1)
}

func TestRouteRewritesLinks(t *testing.T) {
	f := newRoute(t, "http://api.test/base", serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Location", r.Header.Get("To"))
		w.Header().Set("Link", "<"+r.Header.Get("To")+`>; rel="next"`)
		w.WriteHeader(http.StatusFound)
	}))
	for to, want := range map[string]string{
		"/base/x%2Fy?a=%20#f": "/api/x%2Fy?a=%20#f", "b": "/api/v1/b", "http://API.test:80/base/x?p=2": "http://" + f.addr + "/api/x?p=2",
		"/basement": "http://api.test/basement", "//other.test/base/x": "http://other.test/base/x",
		"https://api.test/base/x": "https://api.test/base/x", "http://api.test:81/base/x": "http://api.test:81/base/x",
	} {
		wantIn(t, f.raw("GET /api/v1/a", "To: "+to), "302", "Location: "+want+"\r\n", "Link: <"+want+`>; rel="next"`)
	}
	expect(t, f.network.activity(), "[api.test.] [203.0.113.7:80]")
}

// Each side waits for the other's line, so any buffering would hang.
func TestRouteStreamsBothWays(t *testing.T) {
	ended := make(chan struct{})
	f := newRoute(t, "http://api.test", serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		defer close(ended)
		control := http.NewResponseController(w)
		_ = control.EnableFullDuplex()
		for lines := bufio.NewScanner(r.Body); lines.Scan(); _ = control.Flush() {
			_, _ = io.WriteString(w, "data: made-up\n")
		}
		<-r.Context().Done()
	}))
	const chunk = "3\r\nhi\n\r\n"
	conn, r := f.send(f.request("POST /api/v1/a", "Transfer-Encoding: chunked") + chunk)
	resp, err := http.ReadResponse(r, nil)
	must(t, err)
	defer resp.Body.Close()
	events := bufio.NewReader(resp.Body)
	for _, next := range []string{chunk, chunk, "0\r\n\r\n"} {
		event, err := events.ReadString('\n')
		must(t, err)
		expect(t, event, "data: made-up\n")
		_, _ = io.WriteString(conn, next)
	}
	_ = conn.Close()
	<-ended
}

func TestRouteKeepsConnectionsOpen(t *testing.T) {
	f := newRoute(t, "http://api.test", serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		n, _ := io.Copy(io.Discard, r.Body)
		_, _ = fmt.Fprint(w, n)
	}))
	conn, r := f.send("")
	for range 100 {
		_, _ = io.WriteString(conn, f.request("POST /api/v1/a", "Content-Length: 9000")+strings.Repeat("x", 9000))
		_, text := readResponse(t, r)
		expect(t, text, "9000")
	}
}

// A client must be told if its connection is no good for another request.
func TestRouteAnswersBeforeTheBody(t *testing.T) {
	f := newRoute(t, "http://api.test", serveHTTP(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Connection", "close")
		http.Error(w, "bad key", http.StatusUnauthorized)
		_ = http.NewResponseController(w).Flush()
	}))
	conn, r := f.send(f.request("POST /api/v1/a", "Content-Length: 4") + "ab")
	resp, err := http.ReadResponse(r, nil)
	must(t, err)
	defer resp.Body.Close()
	_, _ = io.WriteString(conn, "cd")
	text, err := io.ReadAll(resp.Body)
	must(t, err)
	expect(t, string(text), "bad key\n")
	if !resp.Close {
		_, _ = io.WriteString(conn, f.request("GET /api/v1/a"))
		status, _ := readResponse(t, r)
		expect(t, status, "401 Unauthorized")
	}
}

// Two commands in one box share the proxy, and each one's way to the host ends with it.
func TestRouteKeepsLoopbackConnectionsApart(t *testing.T) {
	origin := serveHTTP(t, func(http.ResponseWriter, *http.Request) {})
	var dials atomic.Int32
	f := newRoutedFixture(t, origin, func(context.Context, string, string, func()) (Lease, error) {
		return Lease{
			Route: Route{Name: "api", URL: "http://localhost:8080", Allow: permitsOf(t, "GET /**")},
			Dial:  func() (net.Conn, error) { dials.Add(1); return net.Dial("tcp", origin.String()) },
		}, nil
	})
	for range 3 {
		status, _ := f.get("http://" + f.addr + "/api/v1")
		wantIn(t, status, "200")
	}
	expect(t, dials.Load(), 3)
}

func TestHubStorageOnItsOwnHostIsLeftOffTheRoute(t *testing.T) {
	c := routeRequest{lease: Lease{Route: Route{Name: "hub", Hub: true}}, self: target{host: "127.0.0.1", port: 1}}
	var err error
	c.service, err = parseService("https://hub.test")
	must(t, err)
	asked := httptest.NewRequest(http.MethodHead, "https://hub.test/team/set/resolve/main/a", nil)
	for location, want := range map[string]string{
		"/team/new/resolve/main/a":                 "/hub/team/new/resolve/main/a",
		"https://hub.test/team/new/resolve/main/a": "http://127.0.0.1:1/hub/team/new/resolve/main/a",
		"/storage/lfs/ab12?signature=x":            "https://hub.test/storage/lfs/ab12?signature=x",
		"https://hub.test/storage/lfs/ab12":        "https://hub.test/storage/lfs/ab12",
	} {
		expect(t, c.linkForBox(location, asked), want)
	}
}
