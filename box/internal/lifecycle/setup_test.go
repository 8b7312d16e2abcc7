//go:build linux

package lifecycle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"box/box/internal/boxtest"
	"box/box/internal/guest"
	"box/box/internal/sandbox"
	"box/box/internal/settings"
	"box/box/internal/store"
)

func TestLifecycleCommandsRunWhenDue(t *testing.T) {
	m := boxtest.NewMachine(t)
	boxtest.Write(t, ".devcontainer.json", `{"onCreateCommand": ["one"], "postCreateCommand": ["two"], "postStartCommand": ["start"], "postAttachCommand": ["attach"], "userEnvProbe": "none"}`)
	var ran []string
	failing := "two"
	m.Engine.Guest = func(p *boxtest.Process) guest.Exit {
		if ran = append(ran, p.Args[0]); p.Args[0] == failing {
			return guest.Exit{Status: 1}
		}
		return guest.Exit{}
	}
	expect := func(o Options, want string) *Session {
		t.Helper()
		ran = nil
		s, err := open(t, m, o)
		if got := strings.Join(ran, " "); got != want || (err != nil) != slices.Contains(ran, failing) {
			t.Fatalf("ran %q (%v), want %q", got, err, want)
		}
		return s
	}
	boxtest.Must(t, expect(Options{SkipSetup: true}, "").Close())
	expect(Options{}, "one two")
	failing = ""
	first := expect(Options{}, "two start attach")
	boxtest.Must(t, errors.Join(expect(Options{}, "attach").Close(), first.Close()))
	boxtest.Must(t, expect(Options{}, "start attach").Close())

	// A new limit takes a new container. The create-time commands run again only if their work went with the old one.
	m.Engine.Changed = []string{"/opt/tool"}
	boxtest.Must(t, expect(Options{Input: settings.Input{Flags: settings.Settings{Pids: 100}}}, "one two start attach").Close())
	m.Engine.Changed = nil
	expect(Options{}, "start attach")
}

func TestFailedLifecycleCommandSaysWhatToDo(t *testing.T) {
	m := boxtest.NewMachine(t)
	m.Engine.Guest = func(p *boxtest.Process) guest.Exit {
		_, _ = fmt.Fprintln(p.Stdout, "its last words")
		switch p.Args[0] {
		case "sudo":
			_, _ = fmt.Fprintln(p.Stdout, sandbox.SudoMessage)
		case "download":
			p.Get("http://unlisted.test", nil)
		case "hang":
			<-p.Signals
		case "killed":
			return guest.Exit{Status: 143}
		}
		return guest.Exit{Status: 1, Cause: guest.Cause(p.Args[0])}
	}
	var asked []settings.HostQuestion
	refuse := func(_ context.Context, q settings.HostQuestion) (settings.HostAnswer, error) {
		asked = append(asked, q)
		return settings.RefuseOnce, nil
	}
	for _, tt := range []struct {
		command string
		o       Options
		want    string
	}{
		{`["false"]`, Options{}, "failed: exit status 1 / fix it and run the command again; or start without it with --skip-setup"},
		{`{"deps": ["false"]}`, Options{}, "failed: deps: exit status 1"},
		{`["false"]`, Options{Input: settings.Input{New: true}}, "box shell --name shop-2"},
		{`["sudo"]`, Options{}, "give the box root with --sudo"},
		{`["memory"]`, Options{}, "--memory 32g"},
		{`["no-dir"]`, Options{}, "the workspaceFolder"},
		{`["killed"]`, Options{}, "as box stop does"},
		{`["download"]`, Options{}, "add --allow unlisted.test and"},
		{`["download"]`, Options{Input: settings.Input{New: true, AskHost: refuse}}, "add --allow unlisted.test --name shop-3"},
		{`["hang"]`, Options{SetupTimeout: time.Millisecond}, "timed out"},
	} {
		boxtest.Write(t, ".devcontainer.json", `{"userEnvProbe": "none", "postCreateCommand": `+tt.command+`}`)
		var said string
		tt.o.Input.Reporter = boxtest.Listen(&said)
		s, err := open(t, m, tt.o)
		boxtest.WantHint(t, err, tt.want)
		if s.Box.HasClient() || tt.o.SetupTimeout == 0 && !strings.Contains(said, "| its last words") {
			t.Errorf("%s: the box is open: %v; box said %q", tt.command, s.Box.HasClient(), said)
		}
	}
	if len(asked) != 1 || asked[0].Host != "unlisted.test" || asked[0].Box != "shop-3" {
		t.Errorf("the user was asked %+v", asked)
	}
}

func TestShellIsAskedAgainWhenItsFilesChange(t *testing.T) {
	m := boxtest.NewMachine(t)
	boxtest.Write(t, ".devcontainer.json", `{}`)
	var probes int
	m.Engine.Guest = func(p *boxtest.Process) guest.Exit {
		probes++
		mark := p.Args[2][strings.LastIndex(p.Args[2], " ")+1:]
		_, _ = fmt.Fprintf(p.Stdout, "welcome\n%sTOOL=%d\x00HOME=/elsewhere\x00%[1]sbye", mark, probes)
		return guest.Exit{}
	}
	for i, want := range []string{"1", "1", "2"} {
		if i == 2 {
			boxtest.Write(t, store.Box{Host: m.Host, Name: "shop-1"}.File(store.HomeFolder, ".bashrc"), "")
		}
		if env := mustOpen(t, m, settings.Input{}).env; env.Get("TOOL") != want || env.Get("HOME") != "/home/box" {
			t.Errorf("client %d has TOOL=%s and HOME=%s", i, env.Get("TOOL"), env.Get("HOME"))
		}
	}
}
