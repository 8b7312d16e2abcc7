//go:build linux

package lifecycle

import (
	"slices"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/engine"
	"box/box/internal/lists"
	"box/box/internal/settings"
	"box/box/internal/store"
)

// The sentences are those that the first release stored. If one is reworded, a box
// of that release would hear it again, so package store must then learn the old wording.
func TestNoticesOfTheFirstReleaseAreNeitherRepeatedNorLost(t *testing.T) {
	sentences := []string{
		"--hide missing matches nothing that the box sees",
		"git's history also has old.key, where the box can read it; --hide .git hides the history",
		"the box can read what may be secrets: .env; hide them with --hide PATH",
		"neither podman nor docker is installed; using bwrap, with this machine's tools and no image (see: box doctor)",
		"not applied, as bwrap has only this machine's tools: packages jq",
		"bwrap runs as root here, so an escape from this box would be root, and --pids does not hold; run box as an ordinary user",
		"the engine can't set cgroup limits here: --memory 16g is an rlimit on each process, --pids 4096 is an rlimit (see: box doctor)",
		".devcontainer.json asks to reach a.test; the box goes without until you say yes with --trust",
	}
	m := boxtest.NewMachine(t)
	m.Engine.Name, m.Engine.Rootful, m.Engine.Unenforced = engine.Bubblewrap, true, true
	boxtest.Write(t, ".devcontainer.json", `{"customizations": {"box": {"packages": ["jq"], "domains": ["a.test"]}}}`)
	boxtest.Write(t, ".env", "KEY=made-up")
	boxtest.Write(t, "old.key", "")
	m.Commit(t)
	in := settings.Input{Trust: new(false), Flags: settings.Settings{Hide: []string{"missing", "old.key"}}}
	if got := lists.Union(strings.Split(strings.TrimSpace(visit(t, m, in)), "\n")); !slices.Equal(got, lists.Union(sentences)) {
		t.Fatalf("a new box said:\n%s", strings.Join(got, "\n"))
	}
	b := store.Box{Host: m.Host, Name: "shop-1"}
	boxtest.Must(t, b.WithLock(m.Ctx, func(l *store.LockedBox) error {
		// Make the box look at everything again.
		l.Record.Told, l.Record.Searched, l.Record.Settings.Hide = sentences[1:], "", []string{"was-hidden"}
		return l.Save()
	}))
	for _, want := range []string{sentences[0] + "\n", ""} {
		m.Engine.Crash()
		if said := visit(t, m, in); said != want {
			t.Errorf("box said %q, want %q", said, want)
		}
	}
	if rec, err := b.Load(); err != nil || len(rec.Told) != len(sentences) || strings.Contains(strings.Join(rec.Told, ""), " ") {
		t.Errorf("the record is %+v, %v", rec, err)
	}
}

func TestRunningBoxSaysOnceThatItIsStale(t *testing.T) {
	m := boxtest.NewMachine(t)
	for _, version := range []string{"1", "2"} {
		boxtest.Write(t, ".devcontainer.json", `{"userEnvProbe": "none", "containerEnv": {"A": "`+version+`"}}`)
		s := mustOpen(t, m, settings.Input{})
		boxtest.Write(t, ".devcontainer.json", `{"userEnvProbe": "none"}`)
		if said := visit(t, m, settings.Input{}) + visit(t, m, settings.Input{}); strings.Count(said, "wait for: box stop shop-1") != 1 {
			t.Errorf("start %s: box said %q", version, said)
		}
		boxtest.Must(t, s.Close())
	}
}

func TestThrowawayBoxesShareTheNoticeAboutLimits(t *testing.T) {
	m := boxtest.NewMachine(t)
	m.Engine.Unenforced = true
	for i, tt := range []struct {
		pids int64
		want bool
	}{{0, true}, {0, false}, {100, true}, {100, true}} {
		if said := visit(t, m, settings.Input{Remove: true, Flags: settings.Settings{Pids: tt.pids}}); strings.Contains(said, "can't set cgroup limits") != tt.want {
			t.Errorf("box %d said %q", i, said)
		}
	}
}
