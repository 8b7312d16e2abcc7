//go:build linux

package egress

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/settings"
	"box/box/internal/sources"
	"box/box/internal/store"
	"box/proxy"
	"box/worktree/hint"
)

func TestPresets(t *testing.T) {
	for network, want := range map[settings.Network]string{
		settings.NetworkLocked: "flag.test grant.test project.test",
		settings.NetworkDev:    "flag.test grant.test project.test github.com mirror.test:8443",
		settings.NetworkOpen:   "flag.test grant.test project.test github.com mirror.test:8443 a.wild.test",
		"damaged":              "flag.test grant.test project.test",
	} {
		list := Allowlist(settings.Settings{Network: network, Domains: []string{"flag.test"}}, []string{"grant.test", "project.test"}, []string{"https://mirror.test:8443", "https://*.wild.test"})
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

func TestDataAllowsOnlyTheDownloadHosts(t *testing.T) {
	s := settings.Settings{Network: settings.NetworkLocked, Data: new(true), Deny: []string{"cdn-lfs-eu-1.hf.co"}}
	with, without := Allowlist(s, nil, nil), Allowlist(settings.Settings{Network: settings.NetworkLocked}, nil, nil)
	for host, want := range map[string]bool{
		"cdn-lfs.hf.co": true, "us.aws.cdn.hf.co": true, "cas-server.xethub.hf.co": true, "transfer.xethub-eu.hf.co": true,
		"huggingface.co": false, "hf.co": false, "s3.hf.co": false, "cdn-lfs-eu-1.hf.co": false,
	} {
		if with.Covers(host) != want || without.Covers(host) {
			t.Errorf("%s: allowed with data %v, and without %v", host, with.Covers(host), without.Covers(host))
		}
	}
}

func TestBadUpstreamKeepsItsPassword(t *testing.T) {
	t.Setenv("HTTPS_PROXY", "socks5://u:hunter2@proxy.test:1080")
	_, err := upstreamFromEnv()
	if boxtest.WantHint(t, err, "HTTPS_PROXY"); strings.Contains(fmt.Sprint(err), "hunter2") {
		t.Error(err)
	}
}

func TestRefusedErrorNamesAllHostsButAFlood(t *testing.T) {
	var hosts []string
	for i := range maxRefused + 2 {
		hosts = append(hosts, fmt.Sprintf("h%d.test", i))
	}
	err := Refusal(&settings.Request{}, hint.With(errors.New("it failed"), "fix it"), hosts, true)
	boxtest.WantHint(t, err, strings.Join(hosts[:maxRefused], ", ")+" and 2 more")
	boxtest.WantHint(t, err, "--allow "+strings.Join(hosts[:maxRefused], ",")+" ")
}

func TestUpstreamProxyIsNeverAMirrorPort(t *testing.T) {
	p := Policy{
		Settings: settings.Defaults(),
		Upstream: proxy.Upstream{HTTPS: "http://localhost:3128"},
		Sources:  sources.Sources{URLs: []string{"http://127.0.0.1:3128", "http://localhost:4873", "https://mirror.test"}},
	}
	if got := fmt.Sprint(p.MirrorPorts()); got != "[4873]" {
		t.Errorf("dev has the ports %s", got)
	}
	if p.Settings.Network = settings.NetworkLocked; len(p.MirrorPorts()) > 0 {
		t.Errorf("locked has the ports %v", p.MirrorPorts())
	}
}

func TestWhichAnswersLast(t *testing.T) {
	h, project := boxtest.NewHost(t)
	r, err := store.Resolve(t.Context(), settings.Input{Dir: project})
	boxtest.Must(t, err)
	for name, answer := range map[string]settings.HostAnswer{
		"no.test": settings.RefuseOnce, "yes.test": settings.AllowOnce, "never.test": settings.RefuseAlways, "always.test": settings.AllowForProject,
	} {
		boxtest.Must(t, Asker{Request: r}.remember(t.Context(), name, answer))
	}
	p, err := settings.LoadProjects(h)
	if got := fmt.Sprint(p.Domains[project], p.Consent[project]); err != nil || got != "[always.test] {[] [reach never.test]}" {
		t.Errorf("box stored %s, %v", got, err)
	}
}
