//go:build linux

package settings

import (
	"os"
	"reflect"
	"slices"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/engine"
)

func TestUserMounts(t *testing.T) {
	h, project := boxtest.NewHost(t)
	boxtest.Write(t, h.Home+"/data/file", "")
	boxtest.Write(t, project+"/.git/config", "")
	for link, target := range map[string]string{
		h.Home + "/mine": "data", project + "/planted": "../data", h.Home + "/via": "shop/planted", h.Home + "/home": ".",
	} {
		boxtest.Must(t, os.Symlink(target, link))
	}

	got, err := (&Request{Host: h, Project: project}).checkMounts([]string{h.Home + "/mine:rw"})
	if want := []engine.Mount{{Source: h.Home + "/data", Target: h.Home + "/mine", Writable: true}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for path, want := range map[string]string{
		project + "/planted": "symlink", project + "/planted/file": "symlink", h.Home + "/via": "symlink",
		h.Home + "/home": "home folder", project + "/.git/config": ".git", project: "is the project",
		"/dev/null": "device", h.Home + "/missing": "no such",
	} {
		_, err := (&Request{Host: h, Project: project}).checkMounts([]string{path})
		boxtest.WantHint(t, err, want)
	}
}

func TestWritablePaths(t *testing.T) {
	for _, tt := range []struct {
		mount, write string
		want         []string
	}{
		{"/no/data:rw", "out", []string{"/no/data"}},
		{"/no/data", "no/data", nil},
		{"/no/data", "/no/data/out", []string{"/no/data/out"}},
		{"/no/data", "/no/data/*/out", []string{"/no/data"}},
		{"/no/data", "/no/*/out", []string{"/no/data"}},
		{"/no/data", "/no/database", nil},
		{"/no/data", "/no", nil},
	} {
		if got := WritablePaths(Settings{Mounts: []string{tt.mount}, Write: []string{tt.write}}); !slices.Equal(got, tt.want) {
			t.Errorf("%s with %s: got %q, want %q", tt.mount, tt.write, got, tt.want)
		}
	}
}
