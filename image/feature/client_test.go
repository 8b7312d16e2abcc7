package feature

import (
	"context"
	"crypto/x509"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"box/devcontainer"
)

func serve(t *testing.T, start func(http.Handler) *httptest.Server, handler http.HandlerFunc) *httptest.Server {
	server := start(handler)
	t.Cleanup(server.Close)
	return server
}

func trusting(t *testing.T, server *httptest.Server) Store {
	s := newStore(t)
	s.roots = x509.NewCertPool()
	s.roots.AddCert(server.Certificate())
	return s
}

func TestTarball(t *testing.T) {
	archive := zipped(t, packFeature(t, `{"version": "2"}`))
	server := serve(t, httptest.NewTLSServer, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/moved" {
			http.Redirect(w, r, "/moved", http.StatusFound)
			return
		}
		w.Header().Set("Content-Encoding", "gzip") // as some servers say of any .tgz
		_, _ = w.Write(archive)
	})
	store, r := trusting(t, server), Request{Features: wanted(server.URL + "/devcontainer-feature-a.tgz")}
	_, err := newStore(t).Resolve(t.Context(), r)
	wantError(t, err, "certificate")

	locked := r
	locked.Lock = []devcontainer.Locked{{Ref: r.Features[0].Ref, Resolved: r.Features[0].Ref, Integrity: digestOf(nil)}}
	_, err = store.Resolve(t.Context(), locked)
	wantError(t, err, "its digest is "+digestOf(archive)+"\nhint: if the Feature was meant to change")

	for range 2 {
		if got := resolve(t, store, r)[0]; got.Version != "2" || got.Digest != digestOf(archive) {
			t.Errorf("got %s %s", got.Version, got.Digest)
		}
		server.Close()
	}
}

func TestAnonymousToken(t *testing.T) {
	layer := packFeature(t, "{}")
	for _, tt := range []struct {
		token, want string
		served      []byte
	}{
		{`{"token": "open"}`, "", layer},
		{`{"access_token": "open"}`, "", layer},
		{`{"token": "shut"}`, "it is private, or doesn't exist", layer},
		{`<html>`, "gave no token", layer},
		{`{"token": "open"}`, "not what was asked for", packFeature(t, `{"id": "swapped"}`)},
	} {
		server := serve(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
			switch {
			case r.URL.RequestURI() == "/token?scope=repository%3Ateam%2Fa%3Apull&service=a%2C+b":
				_, _ = w.Write([]byte(tt.token))
			case r.Header.Get("Authorization") != "Bearer open":
				w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token",service="a, b"`)
				w.WriteHeader(http.StatusUnauthorized)
			case strings.Contains(r.URL.Path, "/manifests/"):
				_, _ = w.Write(manifestFor(layerType, layer))
			default:
				_, _ = w.Write(tt.served)
			}
		})
		_, err := newStore(t).Resolve(t.Context(), Request{Features: wanted(server.Listener.Addr().String() + "/team/a")})
		wantError(t, err, tt.want)
	}
}

func TestCancelEndsADownload(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := serve(t, httptest.NewServer, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	if _, err := newStore(t).Resolve(ctx, Request{Features: wanted(server.Listener.Addr().String() + "/a")}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
