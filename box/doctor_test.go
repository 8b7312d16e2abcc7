//go:build linux

package box

import (
	"errors"
	"slices"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/engine"
)

func TestDoctor(t *testing.T) {
	podman, bwrap, docker := boxtest.NewEngine(engine.Podman), boxtest.NewEngine(engine.Bubblewrap), boxtest.NewEngine(engine.Docker)
	docker.Rootful = true
	brokenDocker := boxtest.NewEngine(engine.Docker)
	brokenDocker.Fail = func(string, string) error { return errors.New("no daemon") }
	for _, tt := range []struct {
		installed      []*boxtest.Engine
		chosen, config string
		engine         string
		// Some findings depend on the machine, so these are only part of them.
		findings []string
	}{
		{nil, "", "{}", "", []string{"podman problem", "bwrap problem"}},
		{[]*boxtest.Engine{podman, brokenDocker}, "", "{}", "podman", []string{"podman ok", "base image warning", "docker warning"}},
		{[]*boxtest.Engine{docker}, "", "{}", "docker", []string{"podman problem", "docker warning"}},
		{[]*boxtest.Engine{bwrap}, "", "{}", "bwrap", []string{"bwrap ok", "images warning"}},
		{[]*boxtest.Engine{podman, brokenDocker}, "docker", "{}", "", []string{"docker problem"}},
		{[]*boxtest.Engine{podman}, "", `{"engine": "docker"}`, "", []string{"docker problem"}},
		{[]*boxtest.Engine{podman}, "", `{`, "", []string{"settings problem", "podman ok"}},
	} {
		m := boxtest.NewMachine(t)
		boxtest.Write(t, m.Host.ConfigFile(), tt.config)
		d, err := Doctor(boxtest.Install(t.Context(), tt.installed...), tt.chosen)
		boxtest.Must(t, err)
		var findings []string
		for _, f := range d.Findings {
			findings = append(findings, f.Name+" "+string(f.Health))
		}
		if d.Engine != tt.engine || slices.ContainsFunc(tt.findings, func(f string) bool { return !slices.Contains(findings, f) }) {
			t.Errorf("got the engine %q and %q, want %q and %q", d.Engine, findings, tt.engine, tt.findings)
		}
	}
	_, err := Doctor(boxtest.NewMachine(t).Ctx, "lxc")
	boxtest.WantHint(t, err, "lxc")
}
