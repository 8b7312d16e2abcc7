//go:build linux

package box

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"box/box/internal/disk"
)

// newTestHost gives the test a home of its own, with a folder named shop in it.
func newTestHost(t *testing.T) (h *host, project string) {
	t.Helper()
	home := disk.Resolve(t.TempDir())
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "BOX_ENGINE", "BOX_IMAGE"} {
		t.Setenv(name, "")
	}
	h, err := newHost()
	must(t, err)
	project = filepath.Join(home, "shop")
	must(t, os.Mkdir(project, 0o700))
	return h, project
}

func write(t *testing.T, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantProblem checks that err has a hint, and that the two together say want.
func wantProblem(t *testing.T, err error, want string) {
	t.Helper()
	if Hint(err) == "" {
		t.Errorf("got %v, want an error with a hint about %q", err, want)
	} else if text := err.Error() + " / " + Hint(err); !strings.Contains(text, want) {
		t.Errorf("got %q, want %q in it", text, want)
	}
}
