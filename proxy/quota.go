package proxy

import (
	"io"
	"sync"
	"time"
)

// maxQuotaHosts bounds memory. Hosts beyond it share one allowance.
const maxQuotaHosts = 10_000

// A Quota limits what is sent to each host. The zero value is no limit.
type Quota struct {
	Bytes int64 `json:"bytes"`
	// Since names the period that is counted. Counting begins again when it changes.
	Since time.Time `json:"since"`
}

// quotas holds what each host has been sent.
type quotas struct {
	mu    sync.Mutex
	since time.Time
	sent  map[string]int64
}

// take reports whether n more bytes may go to host. Once it has said no, it
// does so for the rest of the period.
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

// A meter is one exchange's use of its host's quota.
type meter struct {
	server *Server
	limit  Quota
	target target
	logged sync.Once
}

func (s *Server) meter(t target) *meter {
	return &meter{server: s, limit: s.allowlist.current().Upload, target: t}
}

// take logs a refusal beside the exchange's own line, which has the bytes that did go.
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
