//go:build linux

package box

import (
	"fmt"
	"strings"
	"testing"

	"box/box/internal/sources"
	"box/proxy"
)

func TestPresets(t *testing.T) {
	for network, want := range map[Network]string{
		NetworkLocked: "flag.test grant.test project.test",
		NetworkDev:    "flag.test grant.test project.test github.com mirror.test:8443",
		NetworkOpen:   "flag.test grant.test project.test github.com mirror.test:8443 a.wild.test",
		"damaged":     "flag.test grant.test project.test",
	} {
		rec := &record{Settings: Settings{Network: network, Domains: []string{"flag.test"}}, Grants: []string{"grant.test"}}
		list := allowlist(rec, []string{"project.test"}, []string{"https://mirror.test:8443", "https://*.wild.test"})
		var got []string
		for host := range strings.FieldsSeq("flag.test grant.test project.test github.com mirror.test:8443 a.wild.test") {
			if list.Covers(host) {
				got = append(got, host)
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s allows %v", network, got)
		}
	}
}

func TestUntrustedSourcesNeedConsent(t *testing.T) {
	m := &maker{plan: &plan{request: &request{settings: defaultSettings()}, sources: sources.Sources{URLs: []string{"https://host.test"}}}}
	m.addSources(sources.Sources{URLs: []string{"https://base.test"}, Npmrc: []string{"registry=a"}}, true)
	if m.img.untrusted {
		t.Error("a trusted step made the image untrusted")
	}
	for _, registry := range []string{"registry=b", "registry=a"} {
		urls := []string{"https://base.test", "https://host.test", "https://github.com", "https://*.wild.test", "https://new.test"}
		m.addSources(sources.Sources{URLs: urls, Npmrc: []string{registry}}, false)
	}
	got := fmt.Sprint(m.img.untrusted, m.img.Sources.URLs, m.img.Asks, m.img.Sources.Npmrc)
	if want := "true [https://base.test] [reach new.test] [registry=b registry=a]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestUpstreamProxyIsNeverAHostPort(t *testing.T) {
	p := &plan{
		request:  &request{settings: defaultSettings()},
		upstream: proxy.Upstream{HTTPS: "http://localhost:3128"},
		sources:  sources.Sources{URLs: []string{"http://127.0.0.1:3128", "http://localhost:4873", "https://mirror.test"}},
	}
	if got := fmt.Sprint(p.hostPorts()); got != "[4873]" {
		t.Errorf("dev has the host ports %s", got)
	}
	if p.settings.Network = NetworkLocked; len(p.hostPorts()) > 0 {
		t.Errorf("locked has the host ports %v", p.hostPorts())
	}
}

func TestBadUpstreamKeepsItsPassword(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "socks5://u:hunter2@proxy.test:1080")
	_, err := upstreamFromEnv()
	if wantProblem(t, err, "HTTPS_PROXY"); strings.Contains(fmt.Sprint(err), "hunter2") {
		t.Error(err)
	}
}
