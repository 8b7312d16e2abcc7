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

// The registry answers /v2/ and serves the manifest to anyone, and wants a token only for the archive.
func TestChallengeForOnePart(t *testing.T) {
	layer := packFeature(t, "{}")
	server := serve(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/token":
			_, _ = w.Write([]byte(`{"token": "open"}`))
		case !strings.Contains(r.URL.Path, "/blobs/"):
			_, _ = w.Write(manifestFor(layerType, layer))
		case r.Header.Get("Authorization") != "Bearer open":
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			_, _ = w.Write(layer)
		}
	})
	_, err := newStore(t).Resolve(t.Context(), Request{Features: wanted(server.Listener.Addr().String() + "/a")})
	wantError(t, err, "")
}

func TestErrorsNeverQuoteTheRegistry(t *testing.T) {
	const said = "its-own-words"
	server := serve(t, httptest.NewServer, func(w http.ResponseWriter, r *http.Request) {
		switch repository, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v2/"), "/"); repository {
		case "failing":
			w.WriteHeader(http.StatusServiceUnavailable)
		case "no-realm":
			w.Header().Set("WWW-Authenticate", `Bearer service="`+said+`"`)
			w.WriteHeader(http.StatusUnauthorized)
		case "no-token":
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token"`)
			w.WriteHeader(http.StatusUnauthorized)
		case "password":
			w.Header().Set("WWW-Authenticate", `Basic realm="`+said+`"`)
			w.WriteHeader(http.StatusUnauthorized)
		case "looping":
			http.Redirect(w, r, "/v2/looping/"+said, http.StatusFound)
		case "huge":
			_, _ = w.Write(make([]byte, maxSize))
		}
		_, _ = w.Write([]byte(`{"errors": [{"message": "` + said + `"}], "layers": [{"digest": "` + said + `"}]}`))
	})
	for repository, want := range map[string]string{
		"failing": "answered 503 service unavailable", "no-realm": "gave no token", "no-token": "gave no token",
		"password": "it is private", "looping": "10 redirects", "huge": "larger than 64 MiB", "odd": "not a registry's manifest",
	} {
		_, err := newStore(t).Resolve(t.Context(), Request{Features: wanted(server.Listener.Addr().String() + "/" + repository)})
		if wantError(t, err, want); err != nil && strings.Contains(err.Error(), said) {
			t.Errorf("%s: the error quotes the registry: %v", repository, err)
		}
	}
}
