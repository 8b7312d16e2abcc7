package proxy

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
)

// clientHello returns a hello of several kilobytes, cut into small records.
func clientHello(t *testing.T, name string) []byte {
	client, server := net.Pipe()
	defer server.Close()
	//nolint:gosec // Without this, a hello must name a server.
	config := &tls.Config{ServerName: name, InsecureSkipVerify: true, NextProtos: slices.Repeat([]string{strings.Repeat("p", 200)}, 20)}
	go func() { _ = tls.Client(client, config).Handshake() }()
	record := make([]byte, 16<<10)
	n, err := server.Read(record)
	must(t, err)
	var hello []byte
	for part := range slices.Chunk(record[5:n], 50) {
		hello = append(append(hello, record[0], record[1], record[2], 0, byte(len(part)&0xff)), part...)
	}
	return hello
}

func TestTunnelOpening(t *testing.T) {
	for _, tt := range []struct {
		name, target string
		opening      []byte
		want         reason
	}{
		{"same name", "ok.test:443", clientHello(t, "ok.test"), ""},
		{"other case", "ok.test:443", clientHello(t, "OK.test"), ""},
		{"other name", "ok.test:443", clientHello(t, "other.test"), reasonOtherName},
		{"other name on a listed port", "ok.test:22", clientHello(t, "other.test"), reasonOtherName},
		{"no name", "ok.test:443", clientHello(t, ""), reasonNotTLS},
		{"no name for an address", "203.0.113.7:443", clientHello(t, ""), ""},
		{"a name for an address", "203.0.113.7:443", clientHello(t, "other.test"), reasonOtherName},
		{"half a hello", "ok.test:443", clientHello(t, "ok.test")[:300], reasonNotTLS},
		{"plain text", "ok.test:443", []byte("GET / HTTP/1.1\r\n"), reasonNotTLS},
		{"plain text on a listed port", "ok.test:22", []byte("SSH-2.0\r\n"), ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			origin, got := sinkOrigin(t, "")
			f := newFixture(t, origin, "ok.test", "ok.test:22", "203.0.113.7")
			// The opening goes out with the request, ahead of the proxy's answer.
			conn, r := f.send("CONNECT " + tt.target + " HTTP/1.1\r\nHost: x\r\n\r\n" + string(tt.opening))
			must(t, conn.CloseWrite())
			_, _ = io.Copy(io.Discard, r)

			want := tt.opening
			if tt.want != "" {
				want = nil
			}
			if data := <-got; !bytes.Equal(data, want) {
				t.Errorf("the origin got %d bytes, want %d", len(data), len(want))
			}
			expect(t, f.entries()[0].Reason, string(tt.want))
		})
	}
}

func TestTunnelLetsTheServerSpeakFirstAndHalfCloses(t *testing.T) {
	origin, _ := sinkOrigin(t, "ready\n")
	f := newFixture(t, origin, "ok.test:25")
	conn, r, _ := f.connect("ok.test:25")
	greeting, err := r.ReadString('\n')
	must(t, err)
	expect(t, greeting, "ready\n")

	_, err = conn.Write(make([]byte, 1_000_000))
	must(t, err)
	must(t, conn.CloseWrite())
	answer, err := io.ReadAll(r)
	must(t, err)
	expect(t, string(answer), "1000000")

	e := f.entries()[0]
	expect(t, e, Entry{Time: e.Time, Decision: Allowed, Host: "ok.test", Port: 25, BytesSent: 1_000_000, BytesReceived: 13})
}

func TestTunnelToPort80ChecksEveryRequest(t *testing.T) {
	f := newFixture(t, webOrigin(t), "ok.test")
	conn, r, _ := f.connect("ok.test:80")
	_, _ = io.WriteString(conn, "GET /one HTTP/1.1\r\nHost: ok.test\r\n\r\n")
	_, body := readResponse(t, r)
	expect(t, body, "ok.test/one")
	_, _ = io.WriteString(conn, "GET /two HTTP/1.1\r\nHost: other.test\r\n\r\n")
	status, _ := readResponse(t, r)
	expect(t, status, "403 box refused ok.test (another name inside the tunnel)")
}

func TestOpenTunnelIsLoggedAtShutdown(t *testing.T) {
	origin, _ := sinkOrigin(t, "ready\n")
	f := newFixture(t, origin, "ok.test:25")
	_, r, _ := f.connect("ok.test:25")
	_, err := r.ReadString('\n')
	must(t, err)
	entries := f.entries()
	expect(t, entries[len(entries)-1].BytesReceived >= 6, true)
}
