//go:build linux

package sandbox

import (
	"os"
	"strings"
	"testing"

	"box/box/internal/store"
	"box/devcontainer"
)

func TestRepositoryCannotMoveTheProxyOrHome(t *testing.T) {
	set := []devcontainer.Variable{{Name: "HTTPS_PROXY", Value: "x"}, {Name: "HOME", Value: "/x"}, {Name: "A", Value: "container"}, {Name: "B", Value: "container"}}
	run := &store.Running{ImageEnv: []string{"PATH=/home/dev/bin:/bin", "A=image"}, Image: store.Image{
		Account: store.Account{Home: "/home/dev"},
		Runtime: devcontainer.Runtime{ContainerEnv: set, RemoteEnv: []devcontainer.Variable{{Name: "https_proxy", Unset: true}, {Name: "C", Value: "${containerEnv:B}"}}},
	}}
	env := (Env{Name: "shop-1", Project: "/shop", Run: run}).ForCommand("/shop", "", []string{"B=shell", "C=shell"})
	for name, want := range map[string]string{
		"HTTPS_PROXY": "http://127.0.0.1:31280", "https_proxy": "http://127.0.0.1:31280", "HOME": "/home/box",
		"A": "container", "B": "shell", "C": "container",
		"PATH": "/.box/etc/bin:/home/box/.local/bin:/home/box/bin:/home/dev/bin:/bin",
	} {
		if got := env.Get(name); got != want {
			t.Errorf("%s=%s, want %s", name, got, want)
		}
	}
}

func TestWhoseTimeZoneWins(t *testing.T) {
	fixed := devcontainer.Runtime{ContainerEnv: []devcontainer.Variable{{Name: "TZ", Value: "project"}}}
	for _, tt := range []struct {
		tz      string // "-" for unset
		runtime devcontainer.Runtime
		want    string
	}{
		{"-", devcontainer.Runtime{}, "user"},
		{"-", fixed, "project"},
		{":user", fixed, "user"},
		{"", devcontainer.Runtime{}, ""},
	} {
		if t.Setenv("TZ", tt.tz); tt.tz == "-" {
			_ = os.Unsetenv("TZ")
		}
		run := &store.Running{ImageEnv: []string{"TZ=image"}, Image: store.Image{Runtime: tt.runtime}}
		if got := (Env{Name: "shop-1", Project: "/shop", Run: run}).ForCommand("/shop", "user", nil).Get("TZ"); got != tt.want {
			t.Errorf("%+v: got %q", tt, got)
		}
	}
}

func TestKeyserverLines(t *testing.T) {
	lines := keyserverLines([]string{"Keys.Example.com:11371", "keys.openpgp.org:11371", "web.example.com", "db.example.com:5432", "*.example.org:11371"})
	for name, want := range map[string]int{" keys.example.com\n": 1, " keys.openpgp.org\n": 1, " keyserver.ubuntu.com\n": 1, "web.": 0, "db.": 0, "example.org": 0, " \n": 0} {
		if got := strings.Count(lines, name); got != want {
			t.Errorf("%q is there %d times, want %d:\n%s", name, got, want, lines)
		}
	}
}
