//go:build linux

package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"
)

const (
	userControllers = "sys/fs/cgroup/user.slice/user-1000.slice/user@1000.service/cgroup.controllers"
	restrictUserNS  = "proc/sys/kernel/apparmor_restrict_unprivileged_userns"
)

// files are changes to a machine that lacks nothing. An empty one is removed.
type files map[string]string

func newSystem(changes files) System {
	all := files{
		"etc/subuid": "ann:100000:65536\n", "etc/subgid": "ann:100000:65536\n",
		"sys/fs/cgroup/cgroup.controllers": "cpu memory pids", userControllers: "cpu memory pids\n",
		"bin/podman": "x", "bin/newuidmap": "x", "bin/pasta": "x", "bin/apt-get": "x",
	}
	maps.Copy(all, changes)
	root := fstest.MapFS{}
	for name, text := range all {
		if text != "" {
			root[name] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	return System{Root: root, User: "ann", UID: 1000, LookPath: func(name string) (string, error) {
		_, err := root.Stat(path.Join("bin", name))
		return "/bin/" + name, err
	}}
}

func TestPrerequisites(t *testing.T) {
	for _, tt := range []struct {
		changes    files
		unmet, fix string
	}{
		{nil, "", ""},
		{files{"bin/newuidmap": ""}, "subordinate ids", "sudo apt-get install uidmap"},
		{files{"etc/subuid": "", "etc/subgid": ""}, "subordinate ids", "--add-subuids 100000-165535 --add-subgids 100000-165535 ann"},
		{files{"etc/subgid": "anna:200000:65536\ndamaged\n"}, "subordinate ids", "--add-subgids 265536-331071 ann"},
		{files{"etc/subuid": "ann:100000:0"}, "subordinate ids", "usermod"},
		{files{"etc/subuid": "1000:100000:65536"}, "", ""},
		{files{"etc/subuid": "", "etc/nsswitch.conf": "subid: sss"}, "", ""},
		{files{"etc/subuid": "", "etc/nsswitch.conf": "# subid: sss"}, "subordinate ids", "usermod"},
		{files{"proc/sys/user/max_user_namespaces": "0\n"}, "user namespaces", "user.max_user_namespaces=15000"},
		{files{"proc/sys/user/max_user_namespaces": "100\n"}, "", ""},
		{files{"proc/sys/kernel/unprivileged_userns_clone": "0\n"}, "user namespaces", "unprivileged_userns_clone=1"},
		{files{restrictUserNS: "1\n"}, "AppArmor", "apparmor_parser -r /etc/apparmor.d/box-podman"},
		{files{restrictUserNS: "1\n", "etc/apparmor.d/podman": "profile podman /bin/podman"}, "", ""},
		{files{restrictUserNS: "0\n"}, "", ""},
		{files{"bin/pasta": ""}, "network helper", "passt"},
		{files{"bin/pasta": "", "bin/slirp4netns": "x"}, "", ""},
		{files{"sys/fs/cgroup/cgroup.controllers": ""}, "cgroup delegation", "update-grub"},
		{files{"sys/fs/cgroup/cgroup.controllers": "", "bin/grubby": "x"}, "cgroup delegation", "sudo grubby"},
		{files{userControllers: ""}, "cgroup delegation", "enable-linger ann"},
		{files{userControllers: "memory pids"}, "cgroup delegation", "Delegate=cpu memory pids"},
	} {
		unmet := slices.DeleteFunc(newSystem(tt.changes).Prerequisites(), func(p Prerequisite) bool { return p.Problem == "" })
		if tt.unmet == "" && len(unmet) == 0 {
			continue
		}
		if len(unmet) != 1 || unmet[0].Name != tt.unmet || !strings.Contains(unmet[0].Fix, tt.fix) || unmet[0].Optional != (tt.unmet == "cgroup delegation") {
			t.Errorf("with %q: unmet %+v, want %q mended by %q", tt.changes, unmet, tt.unmet, tt.fix)
		}
	}
}

func TestRootNeedsNothing(t *testing.T) {
	s := newSystem(files{"bin/newuidmap": ""})
	s.UID = 0
	if got := s.Prerequisites(); len(got) > 0 {
		t.Errorf("Prerequisites() = %+v", got)
	}
	if got := s.Install("podman"); got != "apt-get install podman" {
		t.Errorf("Install() = %q", got)
	}
}

func TestFix(t *testing.T) {
	unknown := errors.New("something else")
	for _, tt := range []struct {
		engine  string
		err     error
		changes files
		want    string // the start of the command
	}{
		{Podman, ErrNotInstalled, nil, "sudo apt-get install podman"},
		{Podman, ErrNotInstalled, files{"bin/pacman": "x"}, "sudo apt-get install podman"},
		{Podman, ErrNotInstalled, files{"bin/apt-get": "", "bin/pacman": "x"}, "sudo pacman -S podman"},
		{Docker, ErrNotInstalled, nil, "sudo apt-get install docker.io"},
		{Docker, ErrNotInstalled, files{"bin/apt-get": "", "bin/dnf": "x"}, "sudo dnf install moby-engine"},
		{Docker, ErrRemote, nil, "unset DOCKER_HOST"},
		{Docker, syscall.EACCES, nil, "sudo usermod -aG docker ann"},
		{Docker, fs.ErrNotExist, nil, "sudo systemctl start docker"},
		{Docker, syscall.ECONNREFUSED, nil, "sudo systemctl start docker"},
		{Docker, unknown, files{"bin/newuidmap": ""}, ""},
		{Podman, unknown, files{"bin/newuidmap": ""}, "sudo apt-get install uidmap"},
		{Podman, unknown, files{userControllers: ""}, ""},
		{Podman, errors.New("cgroups in hybrid mode not supported"), nil, "sudo apt-get install runc"},
		{Podman, errors.New("pasta failed to open /dev/net/tun"), nil, "sudo modprobe tun"},
		{Podman, errors.New("could not find pasta"), nil, "sudo apt-get install passt"},
		{Podman, errors.New("potentially insufficient UIDs or GIDs"), nil, "podman system migrate"},
	} {
		got := newSystem(tt.changes).Fix(tt.engine, fmt.Errorf("starting: %w", tt.err))
		if !strings.HasPrefix(got, tt.want) || tt.want == "" && got != "" {
			t.Errorf("with %q: Fix(%s, %v) = %q, want %q", tt.changes, tt.engine, tt.err, got, tt.want)
		}
	}
}
