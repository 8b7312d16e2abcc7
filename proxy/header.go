package proxy

import (
	"bytes"
	"errors"
	"io"
	"net"
	"net/http"
	"sync/atomic"
)

// maxHeaderLines is twice what common servers take.
const maxHeaderLines = 200

var errHeaderLines = errors.New("too many header lines")

// A headerMeter gives up on a request's header that has too many lines. net/http
// limits only its bytes, and a short field takes ten times its size in memory.
type headerMeter struct {
	inHeader atomic.Bool
	lines    atomic.Int64
}

// meterHeaders is an [http.Server]'s ConnState, which reports a connection active once its header is read.
func meterHeaders(conn net.Conn, state http.ConnState) {
	if m, ok := conn.(interface{ expectHeader(bool) }); ok {
		m.expectHeader(state == http.StateNew || state == http.StateIdle)
	}
}

func (m *headerMeter) expectHeader(yes bool) {
	m.lines.Store(0)
	m.inHeader.Store(yes)
}

// read fails only on the read after the one that passed the limit, whose last lines may have been a body's.
func (m *headerMeter) read(r io.Reader, p []byte) (int, error) {
	if !m.inHeader.Load() {
		return r.Read(p)
	}
	if m.lines.Load() > maxHeaderLines {
		return 0, errHeaderLines
	}
	n, err := r.Read(p)
	m.lines.Add(int64(bytes.Count(p[:n], []byte("\n"))))
	return n, err
}
