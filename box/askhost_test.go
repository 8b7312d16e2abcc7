//go:build linux

package box

import (
	"errors"
	"fmt"
	"strings"
	"testing"
)

func TestAsksAboutHosts(t *testing.T) {
	for name, tt := range map[string]struct {
		settings Settings
		trust    *bool
		want     bool
	}{
		"dev":           {Settings{Network: NetworkDev}, nil, true},
		"open":          {Settings{Network: NetworkOpen}, nil, true},
		"trusted":       {Settings{Network: NetworkDev}, new(true), true},
		"distrusted":    {Settings{Network: NetworkDev}, new(false), false},
		"locked":        {Settings{Network: NetworkLocked}, nil, false},
		"settings file": {Settings{Network: NetworkDev, Exact: true}, nil, false},
	} {
		if got := (&request{Options: Options{Trust: tt.trust}, settings: tt.settings}).asksAboutHosts(); got != tt.want {
			t.Errorf("%s: got %v, want %v", name, got, tt.want)
		}
	}
}

func TestDeclinedHosts(t *testing.T) {
	h, project := newTestHost(t)
	write(t, h.projectsFile(), `{"format": 1, "consent": {"`+project+`": {"declined": [
		{"key": "domains", "value": "*.listed.test"}, {"key": "features", "value": "registry.test"},
		{"key": "feature-hosts", "value": "python keys.test"}]}}}`)
	r, err := h.request(t.Context(), Options{Dir: project})
	must(t, err)
	a := hostAsker{plan: &plan{request: r}}
	must(t, a.keep(t.Context(), "never.test", RefuseAlways))
	must(t, a.keep(t.Context(), "no.test", RefuseOnce))

	declined, err := r.consent.declinedHosts()
	must(t, err)
	for host, want := range map[string]bool{"never.test": true, "a.listed.test": true, "keys.test": true, "a.never.test": false, "no.test": false, "registry.test": false} {
		if got := declined.Covers(host); got != want {
			t.Errorf("%s: declined is %v, want %v", host, got, want)
		}
	}
}

func TestRefusedErrorNamesAllHostsButAFlood(t *testing.T) {
	var hosts []string
	for i := range maxRefused + 2 {
		hosts = append(hosts, fmt.Sprintf("h%d.test", i))
	}
	p := &plan{request: &request{}}
	err := p.refusedError(withHint(errors.New("it failed"), "fix it"), hosts, true)
	wantProblem(t, err, strings.Join(hosts[:maxRefused], ", ")+" and 2 more")
	wantProblem(t, err, "--allow "+strings.Join(hosts[:maxRefused], ",")+" ")
}
