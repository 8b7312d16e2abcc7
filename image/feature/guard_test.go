package feature

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// untouched is a server that must see no connection.
func untouched(t *testing.T) string {
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Config.ConnState = func(net.Conn, http.ConnState) { t.Error("the server was contacted") }
	server.Start()
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestNoContactWithoutPermission(t *testing.T) {
	host := untouched(t)
	for _, text := range []string{host + "/a", "https://" + host + "/a.tgz"} {
		r := Request{Features: wanted(text)}
		_, err := Store{Dir: t.TempDir()}.Resolve(t.Context(), r)
		wantError(t, err, "not permitted")
		_, err = Store{Dir: t.TempDir(), Permit: errors.New}.Resolve(t.Context(), r)
		wantError(t, err, `": `+host)
	}
}

func TestDownloadsStayOffOtherLocalServers(t *testing.T) {
	other := untouched(t)
	for _, tt := range []struct{ target, want string }{
		{"http://" + other, "is not HTTPS"},
		{"https://" + other, "is a local or private address"},
		{"https://" + strings.Replace(other, "127.0.0.1", "localhost", 1), "is a local or private address"},
	} {
		server := serve(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
			if strings.Contains(r.URL.Path, "redirect") {
				http.Redirect(w, r, tt.target, http.StatusTemporaryRedirect)
				return
			}
			w.Header().Set("WWW-Authenticate", `Bearer realm="`+tt.target+`"`)
			w.WriteHeader(http.StatusUnauthorized)
		})
		for _, name := range []string{"/redirect", "/realm"} {
			_, err := newStore(t).Resolve(t.Context(), Request{Features: wanted(server.Listener.Addr().String() + name)})
			wantError(t, err, tt.want)
		}
	}
}

// The stand-in proxy ends every tunnel at one server, whose certificate is for *.example.com. The
// archive is on a subdomain, which must not get the token.
func TestThroughTheHostsProxy(t *testing.T) {
	layer := packFeature(t, "{}")
	server := serve(t, httptest.NewTLSServer, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token":
			_, _ = w.Write([]byte(`{"token": "open"}`))
		case r.URL.Path == "/archive":
			if token := r.Header.Get("Authorization"); token != "" {
				t.Errorf("%s got %q", r.Host, token)
			}
			_, _ = w.Write(layer)
		case r.Header.Get("Authorization") == "":
			w.Header().Set("WWW-Authenticate", `Bearer realm="https://`+r.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(r.URL.Path, "/manifests/"):
			_, _ = w.Write(manifestFor(layerType, layer))
		default:
			http.Redirect(w, r, "https://files.example.com/archive", http.StatusFound)
		}
	})
	proxy := serve(t, httptest.NewServer, func(w http.ResponseWriter, _ *http.Request) {
		far, err := net.Dial("tcp", server.Listener.Addr().String())
		if err != nil {
			t.Error(err)
			return
		}
		defer far.Close()
		near, _, _ := http.NewResponseController(w).Hijack()
		defer near.Close()
		_, _ = near.Write([]byte("HTTP/1.1 200 OK\r\n\r\n"))
		go func() { _, _ = io.Copy(far, near) }()
		_, _ = io.Copy(near, far)
	})
	// The guard looks up a redirect's host. That lookup must stay on this machine.
	system := net.DefaultResolver
	t.Cleanup(func() { net.DefaultResolver = system })
	net.DefaultResolver = &net.Resolver{PreferGo: true, Dial: func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported }}
	t.Setenv("HTTPS_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "")
	t.Setenv("no_proxy", "")
	if got := resolve(t, trusting(t, server), Request{Features: wanted("example.com/a")})[0]; got.Digest != digestOf(manifestFor(layerType, layer)) {
		t.Errorf("got %s", got.Digest)
	}
}
