//go:build linux

package settings

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"box/box/internal/boxtest"
)

func TestNamedBoxKeepsItsSettings(t *testing.T) {
	h, project := boxtest.NewHost(t)
	var said string
	saved := Saved{Flags: Settings{Memory: 1 << 30, Pids: 100, Mounts: []string{h.Home + "/gone"}}}
	r, err := Resolve(t.Context(), h, boxes{named: &NamedBox{Project: project, Saved: saved}},
		Input{Dir: h.Home, Name: "a", Flags: Settings{Pids: 200}, Reporter: boxtest.Listen(&said)})
	boxtest.Must(t, err)
	if s := r.Settings; r.Dir != project || s.Memory != 1<<30 || s.Pids != 200 || len(s.Mounts) > 0 || r.Origins["memory"][0] != "box a" {
		t.Errorf("in %s, got %+v from %v", r.Dir, s, r.Origins)
	}
	if !strings.Contains(said, "starting in "+project) || !strings.Contains(said, "no longer mounts") {
		t.Errorf("box said %q", said)
	}
	_, err = Resolve(t.Context(), h, boxes{named: &NamedBox{Project: project}}, Input{Dir: project, Name: "a", Worktree: true})
	boxtest.WantHint(t, err, "a box named a exists")
}

func TestBrokenDevcontainerLetsYouJoinARunningBox(t *testing.T) {
	h, project := boxtest.NewHost(t)
	boxtest.Write(t, project+"/.devcontainer.json", "{")
	running := boxes{running: &Settings{Pids: 77}}
	r, err := Resolve(t.Context(), h, running, Input{Dir: project})
	if err != nil || r.Unreadable == nil || r.Settings.Pids != 77 {
		t.Errorf("got %+v, %v", r, err)
	}
	_, err = Resolve(t.Context(), h, running, Input{Dir: project, New: true})
	boxtest.WantHint(t, err, ".devcontainer.json")
	_, err = Resolve(t.Context(), h, boxes{}, Input{Dir: project})
	boxtest.WantHint(t, err, ".devcontainer.json")
}

func TestSettingsFile(t *testing.T) {
	h, project := boxtest.NewHost(t)
	boxtest.Write(t, h.ConfigFile(), `{"domains": ["mine.test"]}`)
	resolve := func(text string) (*Request, error) {
		boxtest.Write(t, project+"/s.json", text)
		return preview(t, h, Input{Dir: project, SettingsFile: "s.json"})
	}
	r, err := resolve(`{"domains": ["a.test"], "routes": {}}`)
	boxtest.Must(t, err)
	if got := fmt.Sprint(r.Settings.Domains, r.Settings.Protect, len(r.Ignored)); got != "[a.test mine.test] [s.json] 1" {
		t.Errorf("box's form gives %s", got)
	}
	r, err = resolve(`{"network": {"allowedDomains": ["a.test"], "deniedDomains": []}}`)
	boxtest.Must(t, err)
	if s := r.Settings; !s.Exact || s.Network != NetworkLocked || slices.Contains(s.Domains, "mine.test") {
		t.Errorf("srt's form gives %+v", s)
	}
	_, err = resolve("")
	boxtest.WantHint(t, err, "is empty")
}
