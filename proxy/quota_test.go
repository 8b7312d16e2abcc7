package proxy

import (
	"encoding/json"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func (f *fixture) publish(list Allowlist) {
	text, err := json.Marshal(list)
	must(f.t, err)
	must(f.t, os.WriteFile(f.allowlist.path, text, 0o600))
}

func TestQuotaEndsATunnel(t *testing.T) {
	const limit, size = 100_000, 1_000_000
	for _, quota := range []int64{0, limit} {
		origin, got := sinkOrigin(t, "")
		f := newFixture(t, origin)
		list := allowlistOf(t, "a.test:7000")
		list.Upload.Bytes = quota
		f.publish(list)
		conn, _, _ := f.connect("a.test:7000")
		_, _ = io.WriteString(conn, strings.Repeat("x", size))
		_ = conn.CloseWrite()
		n := len(<-got)
		entries := f.entries()
		if limited := quota != 0; limited && n > limit || !limited && n != size || limited != slices.ContainsFunc(entries, Entry.OverQuota) {
			t.Errorf("with a quota of %d, %d bytes arrived; the log has %+v", quota, n, entries)
		}
		if !slices.ContainsFunc(entries, func(e Entry) bool { return e.Decision == Allowed && e.BytesSent == int64(n) }) {
			t.Errorf("the log lacks the %d bytes that went: %+v", n, entries)
		}
	}
}

func TestQuotaCountsURLsPerHostAndPeriod(t *testing.T) {
	f := newFixture(t, webOrigin(t))
	list := allowlistOf(t, "a.test", "b.test")
	list.Upload = Quota{Bytes: 1000, Since: time.Unix(1, 0)}
	f.publish(list)
	long := "/" + strings.Repeat("x", 600)
	want := func(url, status string) {
		t.Helper()
		if got, _ := f.get(url); !strings.HasPrefix(got, status) {
			t.Errorf("%.20s: got %s, want %s", url, got, status)
		}
	}
	want("http://a.test"+long, "200")
	want("http://a.test"+long, "403 box refused a.test (over the upload limit)")
	want("http://a.test/", "403")
	want("http://b.test"+long, "200")
	list.Upload.Since = time.Unix(2, 0)
	f.publish(list)
	want("http://a.test"+long, "200")
}

func TestDenyWins(t *testing.T) {
	list := allowlistOf(t, "open", "a.test", "a.test:22", "x.b.test", "c.test:22")
	list.Deny = allowlistOf(t, "a.test", "*.b.test", "c.test:22").Rules
	for rule, want := range map[string]bool{"a.test": false, "a.test:22": false, "x.b.test": false, "c.test:22": false, "b.test": true, "x.a.test": true, "c.test": true} {
		if list.Covers(rule) != want || list.Denies(rule) == want {
			t.Errorf("%s: want allowed = %v", rule, want)
		}
	}
}
