//go:build linux

package lifecycle

import (
	"errors"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/settings"
	"box/box/internal/store"
)

// pick chooses a box as a command would, and leaves it unlocked.
func pick(t *testing.T, in settings.Input) (store.Box, error) {
	t.Helper()
	r, err := store.Resolve(t.Context(), in)
	boxtest.Must(t, err)
	l, err := choose(t.Context(), r)
	if err != nil {
		return store.Box{}, err
	}
	defer l.Unlock()
	l.Record.Settings = r.Settings
	return l.Box, l.Save()
}

func TestChoose(t *testing.T) {
	_, project := boxtest.NewHost(t)
	small := settings.Settings{Pids: 100}
	for i, tt := range []struct {
		in            settings.Input
		thenBusy      bool
		want, problem string
	}{
		{want: "shop-1"},
		{in: settings.Input{New: true}, want: "shop-2"},
		{in: settings.Input{Flags: small}, thenBusy: true, want: "shop-1"},
		{in: settings.Input{Flags: small}, want: "shop-1"},
		{want: "shop-3"}, // shop-1 runs with other settings, and shop-2 is not shared
		{want: "shop-3"},
		{in: settings.Input{Name: "shop-1"}, problem: "running with other settings"},
		{in: settings.Input{Name: "shop-2", Remove: true}, problem: "would delete its home"},
		{in: settings.Input{Name: "shop-2", New: true}, problem: "leave out --new"},
	} {
		tt.in.Dir = project
		b, err := pick(t, tt.in)
		if tt.problem != "" {
			boxtest.WantHint(t, err, tt.problem)
		} else if err != nil || b.Name != tt.want {
			t.Fatalf("command %d got %s, %v; want %s", i, b.Name, err, tt.want)
		}
		if tt.thenBusy {
			client, err := b.AddClient()
			boxtest.Must(t, errors.Join(err, b.SaveRunning(&store.Running{})))
			t.Cleanup(func() { _ = client.Close() })
		}
	}
}

func TestAnnounceNew(t *testing.T) {
	h, project := boxtest.NewHost(t)
	for name, project := range map[string]string{"review": project, "parser": "/other"} {
		boxtest.Write(t, store.Box{Host: h, Name: name}.File(store.RecordFile), `{"format": 1, "project": "`+project+`"}`)
	}
	for _, tt := range []struct {
		in   settings.Input
		want string
	}{
		{settings.Input{Name: "scratch"}, "made a new box named scratch\n"},
		{settings.Input{Name: "reveiw"}, "made a new box named reveiw; did you mean review?\n"},
		{settings.Input{Name: "reveiw", Worktree: true}, "made a new box named reveiw; did you mean review?\n"},
		{settings.Input{Name: "parsre"}, "made a new box named parsre\n"},
		{settings.Input{Name: "reveiw", New: true}, ""},
		{settings.Input{Name: "reveiw", Remove: true}, ""},
		{settings.Input{}, ""},
	} {
		var got string
		tt.in.Reporter = boxtest.Listen(&got)
		if announceNew(&settings.Request{Input: tt.in, Project: project}, store.All(h)); got != tt.want {
			t.Errorf("--name %s: got %q, want %q", tt.in.Name, got, tt.want)
		}
	}
}
