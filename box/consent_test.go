//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"testing"
)

func writeCustomizations(t *testing.T, project, settings string) {
	t.Helper()
	write(t, project+"/.devcontainer.json", `{"customizations": {"box": `+settings+`}}`)
}

func TestWhatNeedsConsent(t *testing.T) {
	for _, tt := range []struct {
		user, repository string
		flags            Settings
		want             string
	}{
		{repository: `{"domains": ["A.test"], "network": "open", "gpu": true, "data": true}`, want: "[{network open} {gpu true} {data token} {domains a.test}]"},
		{repository: `{"memory": "17g", "pids": 5000, "cpus": 1}`, want: "[{memory 17g} {pids 5000}]"},
		{repository: `{"memory": "16g", "pids": 100, "network": "locked", "gpu": false, "packages": ["jq"]}`, want: "[]"},
		{repository: `{"bundles": ["data", "mine", "theirs"]}`, want: "[{bundles mine}]"},
		{user: `{"network": "locked", "cpus": 0.5}`, repository: `{"network": "dev", "cpus": 1}`, want: "[{network dev} {cpus 1}]"},
		{user: `{"network": "open", "gpu": true, "domains": ["a.test"], "bundles": ["mine"]}`, repository: `{"network": "open", "gpu": true, "domains": ["a.test"], "bundles": ["mine"]}`, want: "[]"},
		{flags: Settings{Network: NetworkLocked, GPU: new(false), Memory: 1 << 30}, repository: `{"network": "open", "domains": ["a.test"], "gpu": true, "memory": "99g"}`, want: "[]"},
	} {
		h, project := newTestHost(t)
		write(t, h.configFile(), tt.user)
		write(t, h.bundleDir()+"/mine/install.sh", "")
		writeCustomizations(t, project, tt.repository)
		with, err := Resolve(t.Context(), Options{Dir: project, Settings: tt.flags})
		must(t, err)
		if got := spell(with.Withheld); got != tt.want {
			t.Errorf("%s asks for %s, want %s", tt.repository, got, tt.want)
		}

		tt.flags.Devcontainer = NoDevcontainer
		alone, err := Resolve(t.Context(), Options{Dir: project, Settings: tt.flags})
		must(t, err)
		if a, b := with.Settings, alone.Settings; a.Memory > b.Memory || a.Pids > b.Pids || isOn(a.GPU) && !isOn(b.GPU) || isOn(a.Data) ||
			!slices.Equal(a.Domains, b.Domains) || a.Network != b.Network && a.Network != NetworkLocked {
			t.Errorf("%s widened %+v to %+v", tt.repository, b, a)
		}
	}
}

func spell(wishes []Wish) string {
	plain := make([]struct{ Key, Value string }, len(wishes))
	for i, w := range wishes {
		plain[i].Key, plain[i].Value = w.Key, w.Value
	}
	return fmt.Sprint(plain)
}

func TestImagesThatNeedConsent(t *testing.T) {
	for file, want := range map[string]string{
		`{"image": "ubuntu:24.04", "features": {"ghcr.io/a/b/c:1": {}, "./local": {}}}`: "[]",
		`{"image": "ghcr.io.example.test/a:1"}`:                                         "[{image ghcr.io.example.test/a}]",
		`{"image": "localhost/mine", "features": {"127.0.0.1:5000/a/b": {}}}`:           "[{image localhost/mine} {features 127.0.0.1:5000}]",
		`{"build": {"dockerfile": "Dockerfile", "args": {"FROM": "a.test/b"}}}`:         "[{image a.test/b} {image c.test/d}]",
	} {
		_, project := newTestHost(t)
		write(t, project+"/.devcontainer.json", file)
		write(t, project+"/Dockerfile", "ARG FROM\nFROM $FROM\nCOPY --from=c.test/d /x /x\n")
		c, err := Resolve(t.Context(), Options{Dir: project})
		if got := spell(c.Withheld); got != want {
			t.Errorf("%s asks for %s (%v), want %s", file, got, err, want)
		}
	}
}

func TestConsentIsAskedOnceAndKept(t *testing.T) {
	h, project := newTestHost(t)
	var asked []string
	step := func(answer bool, trust *bool, wantAsked []string, wantDomains ...string) {
		t.Helper()
		asked = nil
		r, err := h.request(t.Context(), Options{Dir: project, Trust: trust, Ask: func(_ context.Context, _ string, wishes []Wish) (bool, error) {
			asked = append(asked, spell(wishes))
			return answer, nil
		}})
		must(t, err)
		if !slices.Equal(asked, wantAsked) || !slices.Equal(r.settings.Domains, wantDomains) {
			t.Errorf("asked %v and allowed %v, want %v and %v", asked, r.settings.Domains, wantAsked, wantDomains)
		}
	}
	writeCustomizations(t, project, `{"domains": ["a.test"]}`)
	step(true, nil, []string{"[{domains a.test}]"}, "a.test")
	step(false, nil, nil, "a.test")
	writeCustomizations(t, project, `{"domains": ["a.test", "b.test"]}`)
	step(false, nil, []string{"[{domains b.test}]"}, "a.test")
	step(true, nil, nil, "a.test")
	step(false, new(true), nil, "a.test", "b.test")
	step(false, nil, nil, "a.test", "b.test")
	step(true, new(false), nil)
	step(true, nil, nil)

	project = h.home + "/other"
	writeCustomizations(t, project, `{"domains": ["a.test"]}`)
	step(true, nil, []string{"[{domains a.test}]"}, "a.test")
}

func TestNoAnswerIsNotKept(t *testing.T) {
	h, project := newTestHost(t)
	writeCustomizations(t, project, `{"network": "open"}`)
	c, err := Resolve(t.Context(), Options{Dir: project, Trust: new(true)})
	if must(t, err); c.Settings.Network != NetworkOpen || !reflect.DeepEqual(c.Granted, []Wish{{"network", "open"}}) {
		t.Errorf("with trust, got %+v", c)
	}
	aborted := errors.New("aborted")
	_, err = h.request(t.Context(), Options{Dir: project, Ask: func(context.Context, string, []Wish) (bool, error) { return true, aborted }})
	if !errors.Is(err, aborted) {
		t.Errorf("got %v from an aborted question", err)
	}
	if _, err := os.Stat(h.projectsFile()); err == nil {
		t.Error("an answer was stored")
	}
}
