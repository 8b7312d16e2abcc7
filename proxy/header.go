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

// A headerLimiter rejects a request header that has too many lines. net/http limits only the bytes, and
// a short field takes ten times its size in memory.
type headerLimiter struct {
	inHeader atomic.Bool
	lines    atomic.Int64
}

// trackHeaderState tells a connection's headerLimiter whether a header comes next. It is an
// [http.Server]'s ConnState hook: the server marks a connection active once it has read the header.
func trackHeaderState(conn net.Conn, state http.ConnState) {
	if m, ok := conn.(interface{ expectHeader(bool) }); ok {
		m.expectHeader(state == http.StateNew || state == http.StateIdle)
	}
}

func (m *headerLimiter) expectHeader(yes bool) {
	m.lines.Store(0)
	m.inHeader.Store(yes)
}

// read counts header lines. It fails on the call after the one that passed the limit, because the last
// lines of that call may have been part of the body.
func (m *headerLimiter) read(r io.Reader, p []byte) (int, error) {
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
