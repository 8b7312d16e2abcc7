//go:build linux

package box

import (
	"os"
	"slices"
	"testing"

	"box/devcontainer"
)

func TestRepositoryCannotMoveTheProxyOrHome(t *testing.T) {
	set := []devcontainer.Variable{{Name: "HTTPS_PROXY", Value: "x"}, {Name: "HOME", Value: "/x"}, {Name: "A", Value: "container"}, {Name: "B", Value: "container"}}
	run := &running{ImageEnv: []string{"PATH=/home/dev/bin:/bin", "A=image"}, Image: imageFacts{
		Account: account{Home: "/home/dev"},
		Runtime: devcontainer.Runtime{ContainerEnv: set, RemoteEnv: []devcontainer.Variable{{Name: "https_proxy", Unset: true}, {Name: "C", Value: "${containerEnv:B}"}}},
	}}
	env := environment(commandEnv("shop-1", &plan{request: &request{project: "/shop"}}, run, "", []string{"B=shell", "C=shell"}))
	for name, want := range map[string]string{
		"HTTPS_PROXY": "http://127.0.0.1:31280", "https_proxy": "http://127.0.0.1:31280", "HOME": "/home/box",
		"A": "container", "B": "shell", "C": "container",
		"PATH": "/.box/etc/bin:/home/box/.local/bin:/home/box/bin:/home/dev/bin:/bin",
	} {
		if got := env.get(name); got != want {
			t.Errorf("%s=%s, want %s", name, got, want)
		}
	}
}

func TestShellChanges(t *testing.T) {
	before := environment{"PATH=/opt/venv:/usr/bin:/opt/late", "SAME=1", "OLD=1"}
	after := environment{"PATH=/usr/bin:/home/box/tool", "SAME=1", "OLD=2", "NEW=a=b", "SHLVL=1", "PWD=/", "junk", ""}
	want := []string{"PATH=/opt/venv:/usr/bin:/opt/late:/home/box/tool", "OLD=2", "NEW=a=b"}
	if got := changes(before, after); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFindAccount(t *testing.T) {
	const file = "root:x:0:0::/root:/bin/sh\nbroken\ndev:x:1000:100:A Dev:/home/dev:/bin/zsh\r\n"
	dev := account{Name: "dev", UID: 1000, Home: "/home/dev", Shell: "/bin/zsh"}
	for name, want := range map[string]account{"dev": dev, "1000": dev, "100": {}, "de": {}, "broken": {}} {
		if got := findAccount(file, name); got != want {
			t.Errorf("%s is %+v, want %+v", name, got, want)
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
		run := &running{ImageEnv: []string{"TZ=image"}, Image: imageFacts{Runtime: tt.runtime}}
		if got := environment(commandEnv("shop-1", &plan{request: &request{project: "/shop"}}, run, "user", nil)).get("TZ"); got != tt.want {
			t.Errorf("%+v: got %q", tt, got)
		}
	}
}
