package proxy

import (
	"bytes"
	"crypto/rand"
	"io"
	"net/http"
	"strconv"
	"testing"
)

func TestLargeDownload(t *testing.T) {
	data := make([]byte, minDownload+1)
	_, _ = rand.Read(data)
	f := newFixture(t, serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		conn, _, _ := http.NewResponseController(w).Hijack()
		defer conn.Close()
		// One write puts the start of the body in the same packet as the header.
		answer := append([]byte("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: "+strconv.Itoa(len(data))+"\r\n\r\n"), data...)
		if r.URL.Path == "/short" {
			answer = answer[:len(answer)/2]
		} else {
			answer = append(answer, "HTTP/1.1 200 More than it announced\r\n\r\n"...)
		}
		_, _ = conn.Write(answer)
	}), "ok.test")

	// The client's connection serves one download after another.
	conn, r := f.send("")
	get := func(path string) ([]byte, error) {
		_, err := io.WriteString(conn, "GET http://ok.test"+path+" HTTP/1.1\r\nHost: ok.test\r\n\r\n")
		must(t, err)
		resp, err := http.ReadResponse(r, nil)
		must(t, err)
		defer resp.Body.Close()
		return io.ReadAll(resp.Body)
	}
	for range 2 {
		if got, err := get("/"); err != nil || !bytes.Equal(got, data) {
			t.Fatalf("got %d bytes, %v", len(got), err)
		}
	}
	_, err := get("/short")
	expect(t, err, io.ErrUnexpectedEOF)

	var received int64
	for _, e := range f.entries() {
		received += e.BytesReceived
	}
	if want := int64(len(data)) * 5 / 2; received < want-1000 || received > want+1000 {
		t.Errorf("the log has %d bytes, want %d and the headers", received, want)
	}
	expect(t, len(f.copier.bulk), 0)
}
