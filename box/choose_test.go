//go:build linux

package box

import (
	"os"
	"testing"
)

func TestAnnounceNew(t *testing.T) {
	h := &host{stateDir: t.TempDir()}
	for name, project := range map[string]string{"review": "/shop", "parser": "/other"} {
		s := state{h, name}
		if err := os.Mkdir(s.file(""), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := s.save(&record{Format: stateFormat, Project: project}); err != nil {
			t.Fatal(err)
		}
	}
	for _, tt := range []struct {
		options Options
		want    string
	}{
		{Options{Name: "scratch"}, "made a new box named scratch"},
		{Options{Name: "reveiw"}, "made a new box named reveiw; did you mean review?"},
		{Options{Name: "reveiw", Worktree: true}, "made a new box named reveiw; did you mean review?"},
		{Options{Name: "parsre"}, "made a new box named parsre"},
		{Options{Name: "scratch", Worktree: true}, "made a new box named scratch"},
		{Options{Name: "reveiw", New: true}, ""},
		{Options{Name: "reveiw", Remove: true}, ""},
		{Options{}, ""},
	} {
		var got string
		tt.options.Reporter.Notice = func(text string) { got += text }
		if (&request{Options: tt.options, project: "/shop"}).announceNew(h.states()); got != tt.want {
			t.Errorf("--name %s: got %q, want %q", tt.options.Name, got, tt.want)
		}
	}
}
