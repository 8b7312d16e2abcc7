//go:build linux

package e2e

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/rogpeppe/go-internal/testscript"
)

// weak-engine OLD NEW replaces OLD in each request to create a container.
func (s *script) weakEngine(ts *testscript.TestScript, _ bool, args []string) {
	s.interceptCreates(ts, func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		body, _ := io.ReadAll(r.Body)
		body = bytes.ReplaceAll(body, []byte(args[0]), []byte(args[1]))
		r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
		engine.ServeHTTP(w, r)
	})
}

// flaky-engine crash|refuse N fails the next N creates, by hanging up or with an error.
func (s *script) flakyEngine(ts *testscript.TestScript, _ bool, args []string) {
	failures, err := strconv.ParseInt(args[1], 10, 64)
	ts.Check(err)
	var creates atomic.Int64
	s.interceptCreates(ts, func(w http.ResponseWriter, r *http.Request, engine http.Handler) {
		switch {
		case creates.Add(1) > failures:
			engine.ServeHTTP(w, r)
		case args[0] == "crash":
			panic(http.ErrAbortHandler)
		default:
			http.Error(w, `{"message": "gid_map: Operation not permitted"}`, http.StatusInternalServerError)
		}
	})
}

// interceptCreates points box at a stand-in for the engine's socket, which passes on all other requests.
func (s *script) interceptCreates(ts *testscript.TestScript, create func(w http.ResponseWriter, r *http.Request, engine http.Handler)) {
	engine := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: "engine"})
	engine.Transport = &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("unix", strings.TrimPrefix(s.engine.host, "unix://"))
	}}
	socket := filepath.Join(ts.Getenv("WORK"), "weak.sock")
	ts.Check(os.RemoveAll(socket))
	listener, err := net.Listen("unix", socket)
	ts.Check(err)
	server := &http.Server{ReadHeaderTimeout: patience, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/containers/create") {
			create(w, r, engine)
		} else {
			engine.ServeHTTP(w, r)
		}
	})}
	go func() { _ = server.Serve(listener) }()
	ts.Defer(func() { _ = server.Close() })
	ts.Setenv(map[string]string{"podman": "CONTAINER_HOST", "docker": "DOCKER_HOST"}[s.engine.name], "unix://"+socket)
}
