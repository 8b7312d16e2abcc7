//go:build linux

package lifecycle

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/engine"
	"box/box/internal/guest"
	"box/box/internal/report"
	"box/box/internal/sandbox"
	"box/box/internal/self"
	"box/box/internal/settings"
)

func TestSudoIsOfferedAfterACommandLackedIt(t *testing.T) {
	for name, tt := range map[string]struct {
		in     settings.Input
		answer *bool
		// again means that the box is opened once more. Otherwise the hint has want.
		again bool
		want  string
	}{
		"nobody to ask":  {want: "give the box root with --sudo"},
		"in a new box":   {in: settings.Input{New: true}, want: "box shell --sudo --name shop-1"},
		"no":             {answer: new(false), want: "--sudo"},
		"turned off":     {in: settings.Input{Flags: settings.Settings{Sudo: new(false)}}, answer: new(true), want: "--sudo"},
		"yes":            {answer: new(true), again: true},
		"yes, a new box": {in: settings.Input{New: true}, answer: new(true), again: true},
		"--trust":        {in: settings.Input{Trust: new(true), Remove: true}, again: true},
	} {
		t.Run(name, func(t *testing.T) {
			m := boxtest.NewMachine(t)
			boxtest.Write(t, ".devcontainer.json", `{"userEnvProbe": "none", "postCreateCommand": "make setup"}`)
			m.Engine.Guest = func(p *boxtest.Process) guest.Exit {
				_, _ = fmt.Fprintln(p.Stdout, sandbox.SudoMessage)
				return guest.Exit{Status: 2}
			}
			if tt.answer != nil {
				tt.in.Ask = func(context.Context, string, []settings.Wish) (bool, error) { return *tt.answer, nil }
			}
			first, err := open(t, m, Options{Input: tt.in})
			o, err := first.OfferSudo(m.Ctx, err)
			if !tt.again {
				boxtest.WantHint(t, err, tt.want)
				return
			}
			boxtest.Must(t, err)
			o.Input.Ask, o.Input.Trust = nil, nil // the yes is stored
			second, err := open(t, m, o)
			if second.Box.Name != first.Box.Name || !settings.IsOn(second.plan.request.Settings.Sudo) {
				t.Errorf("%s was opened with %+v", second.Box.Name, second.plan.request.Settings)
			}
			if _, err := second.OfferSudo(m.Ctx, err); err == nil {
				t.Error("sudo was offered to a box that has it")
			}
		})
	}
}

func TestSudoIsRefusedWhereRootIsTheHosts(t *testing.T) {
	m := boxtest.NewMachine(t)
	m.Engine.Rootful = true
	_, err := open(t, m, Options{Input: settings.Input{Flags: settings.Settings{Sudo: new(true)}}})
	boxtest.WantHint(t, err, "its root would be the host's root / use rootless Podman (--engine podman), or add system packages with --package")

	boxtest.Write(t, ".devcontainer.json", `{"userEnvProbe": "none", "customizations": {"box": {"sudo": true}}}`)
	if said := visit(t, m, settings.Input{Trust: new(true)}); !strings.Contains(said, "goes without sudo") {
		t.Errorf("box said %q", said)
	}
}

// The guest of this engine never says that it has handed root's files back, just as one that was killed.
func TestRootsFilesStayOwedUntilTheyAreHandedBack(t *testing.T) {
	m := boxtest.NewMachine(t)
	var handedBack []engine.Spec
	m.Engine.Print = func(spec engine.Spec) string {
		if spec.Entrypoint[len(spec.Entrypoint)-1] == string(self.HandBack) {
			handedBack = append(handedBack, spec)
		}
		return "{}"
	}
	var said string
	s := mustOpen(t, m, settings.Input{Flags: settings.Settings{Sudo: new(true)}, Reporter: boxtest.Listen(&said)})
	m.Engine.Fail = func(call, _ string) error {
		if call == "create" {
			return fmt.Errorf("no room")
		}
		return nil
	}
	boxtest.Must(t, s.Close())
	if !strings.Contains(said, "no room; try again with: box stop shop-1") {
		t.Errorf("box said %q", said)
	}
	boxtest.WantHint(t, Remove(m.Ctx, s.Box, false, report.Reporter{}), "may have left files")

	m.Engine.Fail = nil
	for range 2 {
		boxtest.Must(t, Stop(m.Ctx, s.Box, report.Reporter{}))
	}
	if len(handedBack) != 1 || !strings.Contains(fmt.Sprint(handedBack[0].Mounts), "{"+m.Project+" ") {
		t.Errorf("the files were handed back by %+v", handedBack)
	}
}
