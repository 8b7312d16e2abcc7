//go:build linux

package egress_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/guest"
	"box/box/internal/lifecycle"
	"box/box/internal/report"
	"box/box/internal/settings"
)

// start opens a box whose commands each request one URL with the placeholder in TOKEN. get returns the answer.
func start(t *testing.T, m *boxtest.Machine, o lifecycle.Options) (get func(address string) (string, []string)) {
	t.Helper()
	m.Engine.Guest = func(p *boxtest.Process) guest.Exit {
		status, body := p.Get(os.Expand(p.Args[0], p.Env.Get), http.Header{"Authorization": {"Bearer " + p.Env.Get("TOKEN")}})
		_, _ = fmt.Fprint(p.Stdout, status, " ", body, p.Env)
		return guest.Exit{}
	}
	s, err := lifecycle.Open(m.Ctx, o)
	boxtest.Must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	boxtest.Must(t, s.SetUp(m.Ctx))
	return func(address string) (string, []string) {
		var output strings.Builder
		result, err := s.Run(m.Ctx, lifecycle.Command{Guest: guest.Command{Args: []string{address}, Stdout: &output}})
		boxtest.Must(t, err)
		return output.String(), result.Refused
	}
}

func TestRouteCarriesTheSecretAndTheBoxOnlyAPlaceholder(t *testing.T) {
	m := boxtest.NewMachine(t)
	const key = "made-up-key"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer server.Close()
	boxtest.Write(t, m.Host.Home+"/key", key)
	boxtest.Write(t, m.Host.ConfigFile(), `{"routes": {"api": {"url": "`+server.URL+`", "secret": {"file": "~/key"}, "allow": ["GET /**"], "secret_env": "TOKEN", "url_env": "API"}}}`)
	notices := make(chan string, 10)
	get := start(t, m, lifecycle.Options{UseRoutes: []string{"api"}, Input: settings.Input{Reporter: report.Reporter{Notice: func(text string) { notices <- text }}}})
	if got, _ := get("$API/items"); !strings.HasPrefix(got, "200 ") || strings.Contains(got, key) {
		t.Errorf("the box saw %s", got)
	}
	boxtest.Must(t, os.Remove(m.Host.Home+"/key"))
	for range 2 {
		if got, _ := get("$API/items"); strings.HasPrefix(got, "200 ") || strings.Contains(got, m.Host.Home+"/key") {
			t.Errorf("without the secret, the box saw %s", got)
		}
	}
	if len(notices) != 1 || !strings.Contains(<-notices, "has lost its secret") {
		t.Error("the user did not hear of that exactly once")
	}
}

func TestRefusedNamesOnlyWhatCanBeAllowed(t *testing.T) {
	m := boxtest.NewMachine(t)
	get := start(t, m, lifecycle.Options{Input: settings.Input{Flags: settings.Settings{Deny: []string{"denied.test"}}}})
	for name, want := range map[string]string{"unlisted.test": "unlisted.test", "unlisted.test:8080": "unlisted.test:8080", "denied.test": ""} {
		if got, refused := get("http://" + name); !strings.HasPrefix(got, "403 ") || strings.Join(refused, " ") != want {
			t.Errorf("%s: got %.20q, and the refusals %q", name, got, refused)
		}
	}
}
