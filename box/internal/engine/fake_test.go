//go:build linux

package engine

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

var versionPrefix = regexp.MustCompile(`^/v[0-9.]+`)

// A fakeEngine is an API server that has only the routes that a test gives it.
type fakeEngine struct{ *http.ServeMux }

func newFakeEngine() fakeEngine {
	f := fakeEngine{http.NewServeMux()}
	f.answer("/_ping", http.StatusOK, "")
	f.answer("/libpod/_ping", http.StatusOK, "")
	f.answer("/info", http.StatusOK, "{}")
	return f
}

func (f fakeEngine) answer(pattern string, status int, body string) {
	f.HandleFunc(pattern, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

func (f fakeEngine) connect(t *testing.T, name string) ImageEngine {
	t.Helper()
	dir, err := os.MkdirTemp("", "engine") //nolint:usetesting // A test's name is too long for a socket's path.
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	socket := filepath.Join(dir, "api.sock")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	if err != nil {
		t.Fatal(err)
	}
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: f}} //nolint:gosec // Only this test is a client.
	server.Start()
	t.Cleanup(server.Close)

	t.Setenv("CONTAINER_HOST", "unix://"+socket)
	t.Setenv("DOCKER_HOST", "unix://"+socket)
	e, err := Connect(t.Context(), name, Host{})
	if err != nil {
		t.Fatal(err)
	}
	return e.(ImageEngine)
}

func (f fakeEngine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	r.URL.Path = versionPrefix.ReplaceAllString(r.URL.Path, "")
	w.Header().Set("Api-Version", "1.43")
	w.Header().Set("Libpod-Api-Version", "5.8.2")
	w.Header().Set("Content-Type", "application/json")
	f.ServeMux.ServeHTTP(w, r)
}
