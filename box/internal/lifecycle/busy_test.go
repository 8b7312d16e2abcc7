//go:build linux

package lifecycle

import (
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/egress"
	"box/box/internal/settings"
	"box/box/internal/store"
)

func TestCheckJoinable(t *testing.T) {
	h, project := boxtest.NewHost(t)
	boxtest.Must(t, settings.EditProjectDomains(t.Context(), h, project, egress.Adding("project.test")))
	resolve := func(flags settings.Settings) *settings.Request {
		r, err := store.Resolve(t.Context(), settings.Input{Dir: project, Flags: flags})
		boxtest.Must(t, err)
		return r
	}
	type flags = settings.Settings
	hosts := func(names ...string) flags { return flags{Domains: names} }
	for _, tt := range []struct {
		running, wanted flags
		problem         string
	}{
		{wanted: hosts("granted.test", "project.test")},
		{running: hosts("granted.test"), wanted: hosts("granted.test", "project.test")},
		{wanted: hosts("granted.test", "*.a.test"), problem: "(domains) / add the hosts without a restart, with: box allow shop-1 '*.a.test'"},
		{wanted: flags{Pids: 100, Domains: []string{"a.test"}}, problem: "(pids, domains) / stop it first with: box stop shop-1"},
		{running: hosts("a.test"), wanted: hosts("b.test"), problem: "/ stop it first"},
		{running: flags{Pids: 100}, wanted: flags{Pids: 200}, problem: "/ stop it first"},
		{running: flags{Pids: 100}, problem: "(pids) / join it as it is with --name shop-1"},
	} {
		started := resolve(tt.running)
		err := checkJoinable("shop-1", &store.Record{Settings: started.Settings, Saved: started.Saved, Grants: []string{"granted.test"}}, resolve(tt.wanted))
		if tt.problem == "" {
			boxtest.Must(t, err)
		} else {
			boxtest.WantHint(t, err, tt.problem)
		}
	}
}
