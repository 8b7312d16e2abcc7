//go:build linux

// Package boxtest has the helpers that the unit tests of package box and its stages share.
//
// With [NewMachine], a test can open whole boxes through the public API, with no container
// engine. Such a box has the real proxy, but isolates nothing.
package boxtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"box/box/internal/disk"
	"box/box/internal/host"
	"box/box/internal/report"
	"box/worktree/hint"
)

// NewHost gives the test a home of its own, with an empty project named shop in it.
func NewHost(t *testing.T) (h *host.Host, project string) {
	t.Helper()
	home := disk.Resolve(t.TempDir())
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "BOX_ENGINE", "BOX_IMAGE"} {
		t.Setenv(name, "")
	}
	for _, name := range []string{"DOCKER_HOST", "CONTAINER_HOST"} {
		t.Setenv(name, "unix://"+home+"/no-engine") // in case a test forgets the context from Install
	}
	h, err := host.New(func(*host.Host) []string { return nil })
	Must(t, err)
	project = filepath.Join(home, "shop")
	Must(t, os.Mkdir(project, 0o700))
	return h, project
}

// Write creates a file, and the folders above it.
func Write(t *testing.T, name, text string) {
	t.Helper()
	Must(t, os.MkdirAll(filepath.Dir(name), 0o700))
	Must(t, os.WriteFile(name, []byte(text), 0o600))
}

// Must ends the test if there is an error.
func Must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantHint checks that err has a hint, and that the two together say want.
func WantHint(t *testing.T, err error, want string) {
	t.Helper()
	if hint.Of(err) == "" {
		t.Errorf("got %v, want an error with a hint about %q", err, want)
	} else if text := err.Error() + " / " + hint.Of(err); !strings.Contains(text, want) {
		t.Errorf("got %q, want %q in it", text, want)
	}
}

// Listen returns a Reporter that adds each notice to said, on a line of its own.
func Listen(said *string) report.Reporter {
	return report.Reporter{Notice: func(text string) { *said += text + "\n" }}
}
