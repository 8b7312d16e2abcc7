//go:build linux

package e2e

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// weak-engine OLD NEW points box at a stand-in for the engine's socket, which
// passes everything on but replaces OLD in each request to create a container.
func (s *script) weakEngine(ts *testscript.TestScript, _ bool, args []string) {
	socket := filepath.Join(ts.Getenv("WORK"), "weak.sock")
	listener, err := net.Listen("unix", socket)
	ts.Check(err)
	server := &http.Server{ReadHeaderTimeout: patience, Handler: &httputil.ReverseProxy{
		Transport: &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) {
			return net.Dial("unix", strings.TrimPrefix(s.engine.host, "unix://"))
		}},
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Scheme, r.Out.URL.Host = "http", "engine"
			if strings.HasSuffix(r.In.URL.Path, "/containers/create") {
				body, _ := io.ReadAll(r.In.Body)
				body = bytes.ReplaceAll(body, []byte(args[0]), []byte(args[1]))
				r.Out.Body, r.Out.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
			}
		},
	}}
	go func() { _ = server.Serve(listener) }()
	ts.Defer(func() { _ = server.Close() })
	ts.Setenv(map[string]string{"podman": "CONTAINER_HOST", "docker": "DOCKER_HOST"}[s.engine.name], "unix://"+socket)
}
