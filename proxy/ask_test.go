package proxy

import (
	"context"
	"os"
	"strings"
	"testing"
)

func TestAsk(t *testing.T) {
	const list = `{"rules": ["listed.test"], "deny": ["denied.test"]}`
	for _, tt := range []struct {
		name, url, before, after string
		yes                      bool
		asked, status            string
	}{
		{"yes", "http://new.test/", list, list, true, "new.test", "200"},
		{"no", "http://new.test/", list, list, false, "new.test", "403"},
		{"other port", "http://listed.test:8080/", list, list, true, "listed.test:8080", "200"},
		{"listed", "http://listed.test/", list, list, false, "", "200"},
		{"denied", "http://denied.test/", list, list, true, "", "403"},
		{"loopback", "http://127.0.0.1/", list, list, true, "", "403"},
		{"malformed", "http://a..b/", list, list, true, "", "400"},
		{"resolves to loopback", "http://loopback.test/", list, list, true, "loopback.test", "403"},
		{"damaged list", "http://new.test/", "{", "{", true, "", "403"},
		{"damaged meanwhile", "http://new.test/", list, "{", true, "new.test", "403"},
		{"denied meanwhile", "http://new.test/", list, `{"deny": ["new.test"]}`, true, "new.test", "403"},
		{"listed meanwhile", "http://new.test/", list, `{"rules": ["new.test"]}`, false, "new.test", "200"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f, asked := newFixture(t, webOrigin(t)), make(chan string, 1)
			must(t, os.WriteFile(f.allowlist.path, []byte(tt.before), 0o600))
			f.allowlist.mu.Lock() // which the server takes before it reads ask
			f.ask = func(_ context.Context, host Rule) bool {
				asked <- host.String()
				expect(t, f.network.activity(), "[] []")
				expect(t, os.WriteFile(f.allowlist.path, []byte(tt.after), 0o600), nil)
				return tt.yes
			}
			f.allowlist.mu.Unlock()
			status, _ := f.get(tt.url)
			close(asked)
			expect(t, <-asked, tt.asked)
			expect(t, strings.Fields(status)[0], tt.status)
			expect(t, f.entries()[0].Decision == Allowed, tt.status == "200")
		})
	}
}
