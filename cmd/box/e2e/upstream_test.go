//go:build linux

package e2e

import (
	"io"
	"net"
	"net/http"

	"github.com/rogpeppe/go-internal/testscript"
)

// upstream ADDRESS starts a company's proxy, which leads only to the fixtures,
// and sets UPSTREAM to its address and port.
func (s *script) upstream(ts *testscript.TestScript, _ bool, args []string) {
	listener, err := net.Listen("tcp", args[0]+":0")
	ts.Check(err)
	server := &http.Server{ReadHeaderTimeout: patience, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.fixtures.record("upstream %s %s authorization=%q", r.Method, r.Host, r.Header.Get("Proxy-Authorization"))
		if r.Method == http.MethodConnect {
			tunnelToFixture(w)
		} else {
			s.fixtures.ServeHTTP(w, r)
		}
	})}
	go func() { _ = server.Serve(listener) }()
	ts.Defer(func() { _ = server.Close() })
	ts.Setenv("UPSTREAM", listener.Addr().String())
}

func tunnelToFixture(w http.ResponseWriter) {
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	origin, err := net.Dial("tcp", publicAddress+":443")
	if err != nil {
		return
	}
	defer origin.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(origin, buffered.Reader)
		_ = origin.Close()
	}()
	_, _ = io.Copy(client, origin)
}
