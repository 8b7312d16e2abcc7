//go:build linux

package engine

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestScope(t *testing.T) {
	const manager, program = "run/user/1000/systemd/private", "bin/systemd-run"
	all := Limits{Memory: 1 << 30, CPUs: 1.5, Pids: 64}
	for _, tt := range []struct {
		changes files
		limits  Limits
		want    string
	}{
		{files{manager: "x", program: "x"}, all, "MemoryMax=1073741824 MemorySwapMax=0 TasksMax=64 CPUQuota=150% Delegate=yes"},
		{files{manager: "x", program: "x", userControllers: "pids"}, all, "TasksMax=64 Delegate=yes"},
		{files{manager: "x", program: "x"}, Limits{}, ""},
		{files{manager: "x", program: "x", "sys/fs/cgroup/cgroup.controllers": ""}, all, ""},
		{files{manager: "x"}, all, ""},
		{files{program: "x"}, all, ""},
	} {
		var properties []string
		if s := newSystem(tt.changes).userSystemd().scope("box-a", tt.limits); s != nil {
			for _, word := range s.command {
				if property, ok := strings.CutPrefix(word, "--property="); ok {
					properties = append(properties, property)
				}
			}
		}
		if got := strings.Join(properties, " "); got != tt.want {
			t.Errorf("%v, %+v: got %q, want %q", tt.changes, tt.limits, got, tt.want)
		}
	}
}

func TestSystemdSeesNoPath(t *testing.T) {
	spec := Spec{Entrypoint: []string{"/.box/box"}, Mounts: []Mount{{Source: "/$HOME", Target: "/$HOME"}}}
	call, err := bwrapRequest(spec, Info{}, smallRoot(t), fstest.MapFS{})
	if err != nil {
		t.Fatal(err)
	}
	cmd, files := call.command("bwrap", &scope{command: []string{"systemd-run", "--"}})
	if want := []string{"systemd-run", "--", "bwrap", "--args", "6", "--", "/.box/box"}; !slices.Equal(cmd.Args, want) {
		t.Errorf("the command is %q, want %q", cmd.Args, want)
	}
	if options := string(files[6-firstFileFD]); !strings.Contains(options, "\x00--ro-bind\x00/$HOME\x00/$HOME\x00") {
		t.Errorf("the options are %q", options)
	}
}

func TestLingering(t *testing.T) {
	const session, lingers = "run/systemd/users/1000", "var/lib/systemd/linger/ann"
	for _, tt := range []struct {
		changes files
		fix     string
	}{
		{files{session: "x"}, "sudo loginctl enable-linger ann"},
		{files{session: "x", lingers: "x"}, ""},
		{nil, ""},
	} {
		if got := newSystem(tt.changes).Lingering().Fix; got != tt.fix {
			t.Errorf("%v: the fix is %q, want %q", tt.changes, got, tt.fix)
		}
	}
}
