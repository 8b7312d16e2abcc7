//go:build linux

package box

import (
	"slices"
	"strings"
	"testing"
)

// A yes to the tools alone, which is all that "data" once gave, doesn't lend the token.
func TestDataNeedsItsOwnConsent(t *testing.T) {
	h, project := newTestHost(t)
	writeCustomizations(t, project, `{"data": true}`)
	must(t, h.editProjects(t.Context(), func(p projects) { p.Consent[project] = answers{Granted: []Wish{{"data", "tools"}}} }))
	for _, tt := range []struct {
		name         string
		options      Options
		token, tools bool
	}{
		{"the old answer", Options{}, false, false},
		{"a new one", Options{Trust: new(true)}, true, true},
		{"locked", Options{Trust: new(true), Settings: Settings{Network: NetworkLocked}}, false, true},
		{"locked, with the flag", Options{Settings: Settings{Network: NetworkLocked, Data: new(true)}}, true, true},
	} {
		tt.options.Dir = project
		c, err := Resolve(t.Context(), tt.options)
		must(t, err)
		if s := c.Settings; isOn(s.Data) != tt.token || slices.Contains(s.bundles(), "data") != tt.tools {
			t.Errorf("%s: data is %v, and the bundles are %v", tt.name, *s.Data, s.bundles())
		}
	}
}

func TestDataAllowsOnlyTheDownloadHosts(t *testing.T) {
	settings := Settings{Network: NetworkLocked, Data: new(true), Deny: []string{"cdn-lfs-eu-1.hf.co"}}
	with, without := allowlist(&record{Settings: settings}, nil, nil), allowlist(&record{Settings: Settings{Network: NetworkLocked}}, nil, nil)
	for host, want := range map[string]bool{
		"cdn-lfs.hf.co": true, "us.aws.cdn.hf.co": true, "cas-server.xethub.hf.co": true, "transfer.xethub-eu.hf.co": true,
		"huggingface.co": false, "hf.co": false, "s3.hf.co": false, "cdn-lfs-eu-1.hf.co": false,
	} {
		if with.Covers(host) != want || without.Covers(host) {
			t.Errorf("%s: allowed with data %v, and without %v", host, with.Covers(host), without.Covers(host))
		}
	}
}

func TestHubTokenIsWhereHfKeepsIt(t *testing.T) {
	h, _ := newTestHost(t)
	for _, name := range []string{"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN", "HF_TOKEN_PATH", "HF_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, "")
	}
	// Each variable beats those before it.
	for _, tt := range []struct{ name, value, want string }{
		{"HF_TOKEN", "", "the file " + h.home + "/.cache/huggingface/token"},
		{"XDG_CACHE_HOME", "/cache", "the file /cache/huggingface/token"},
		{"HF_HOME", "~/hf/", "the file " + h.home + "/hf/token"},
		{"HF_TOKEN_PATH", "$XDG_CACHE_HOME/key", "the file /cache/key"},
		{"HUGGING_FACE_HUB_TOKEN", "old", "the variable HUGGING_FACE_HUB_TOKEN"},
		{"HF_TOKEN", "new", "the variable HF_TOKEN"},
	} {
		t.Setenv(tt.name, tt.value)
		if got := h.hubToken().String(); got != tt.want {
			t.Errorf("with %s=%s the token is %s, want %s", tt.name, tt.value, got, tt.want)
		}
	}
}

func TestBadHubIsNamedButNotQuoted(t *testing.T) {
	h, project := newTestHost(t)
	t.Setenv("HF_ENDPOINT", "")
	for _, value := range []string{`""`, `true`, `"hub.test"`, `"https://me:password@hub.test"`} {
		write(t, h.configFile(), `{"hub": `+value+`}`)
		r, err := h.request(t.Context(), Options{Dir: project})
		must(t, err)
		if _, err = h.hubRoute(r); err == nil || !strings.Contains(err.Error(), "config.json:1") || strings.Contains(err.Error(), "password") {
			t.Errorf("the hub %s gave %v", value, err)
		}
	}
}
