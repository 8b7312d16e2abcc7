package proxy

import (
	"io"
	"sync"
	"time"
)

// maxQuotaHosts limits memory use. Any further hosts share one quota.
const maxQuotaHosts = 10_000

// A Quota limits what is sent to each host. The zero value is no limit.
type Quota struct {
	Bytes int64 `json:"bytes"`
	// Since is the start of the counted period. A later value resets the counts.
	Since time.Time `json:"since"`
}

// quotas counts the bytes sent to each host.
type quotas struct {
	mu    sync.Mutex
	since time.Time
	sent  map[string]int64
}

// take counts n more bytes for host, and reports whether the total is within the limit. After it has
// returned false once, it does so for the rest of the period.
func (q *quotas) take(limit Quota, host string, n int64) bool {
	if limit.Bytes == 0 {
		return true
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.sent == nil || limit.Since.After(q.since) {
		q.since, q.sent = limit.Since, map[string]int64{}
	}
	if _, known := q.sent[host]; !known && len(q.sent) >= maxQuotaHosts {
		host = ""
	}
	q.sent[host] += n
	return q.sent[host] <= limit.Bytes
}

// A meter charges one connection or request to its host's quota.
type meter struct {
	server *Server
	limit  Quota
	target target
	logged sync.Once
}

func (s *Server) meter(t target) *meter {
	return &meter{server: s, limit: s.allowlist.current().Upload, target: t}
}

// take charges n bytes. If they exceed the quota, it logs the refusal as a separate entry, so that the
// connection's own entry still shows the bytes that were sent.
func (m *meter) take(n int) error {
	if m.server.quotas.take(m.limit, m.target.host, int64(n)) {
		return nil
	}
	m.logged.Do(func() { m.server.begin(m.target).end(0, 0, reasonQuota) })
	return errOverQuota
}

// reader returns r itself if there is no limit, so that the kernel can splice it.
func (m *meter) reader(r io.Reader) io.Reader {
	if m.limit.Bytes == 0 {
		return r
	}
	return meteredReader{r, m}
}

func (m *meter) body(body io.ReadCloser) io.ReadCloser {
	return struct {
		io.Reader
		io.Closer
	}{m.reader(body), body}
}

type meteredReader struct {
	io.Reader
	meter *meter
}

func (r meteredReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if n > 0 && r.meter.take(n) != nil {
		return 0, errOverQuota
	}
	return n, err
}
