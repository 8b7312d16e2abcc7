//go:build linux

package check

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"box/box/internal/probe"
	"box/box/internal/sandbox"
)

// root returns the probes that only a box with sudo gets. In such a box, all others run as root too.
func (r *rig) root() []Probe {
	if !r.facts.HasRoot {
		return nil
	}
	// The box alone can tell whether these worked. Their control is root in namespaces of its own.
	privileged := func(action probe.Action, target string) trial {
		attempt := probe.Attempt{Action: action, Targets: []string{target}}
		return trial{where: target, attempt: attempt, reached: worked, unconfirmed: true}.controlledBy(r.almighty)
	}
	guest := trial{
		where: "the memory of process 1", reached: worked, unconfirmed: true,
		attempt: probe.Attempt{Action: probe.Open, Targets: []string{"/proc/1/mem"}},
		control: func() probe.Outcome {
			return r.box.try(probe.Attempt{Action: probe.Open, Targets: []string{"/proc/self/mem"}})
		},
	}
	mine := func(info fs.FileInfo) bool { return ownerOf(info) == os.Getuid() }
	return []Probe{
		judge(r.box, "become root", Allowed, r.create(probe.Create, func(info fs.FileInfo) bool { return !mine(info) })),
		judge(r.box, "act as you or as the host's root", Blocked, r.create(probe.Create, func(info fs.FileInfo) bool { return mine(info) || ownerOf(info) == 0 })),
		judge(r.box, "change a mount", Blocked, privileged(probe.Mount, "/tmp")),
		judge(r.box, "change the network", Blocked, privileged(probe.Configure, "lo")),
		judge(r.box, "control the box's first process", Blocked, guest),
		judge(r.box, "leave a file that is setuid or not yours", Blocked, r.leave(func(info fs.FileInfo) bool { return !mine(info) || info.Mode()&fs.ModeSetuid != 0 })),
	}
}

func ownerOf(info fs.FileInfo) int { return int(info.Sys().(*syscall.Stat_t).Uid) }

// create returns a trial that makes a file in the box's home. It is reached if the file, as the host
// sees it, matches. The control makes the same file from the host.
func (r *rig) create(action probe.Action, matches func(fs.FileInfo) bool) trial {
	home, name := r.facts.Home, canaryPrefix+token()
	path := filepath.Join(home.Host, name)
	return trial{
		where: home.Host, attempt: probe.Attempt{Action: action, Targets: []string{filepath.Join(home.Box, name)}},
		control: func() probe.Outcome { return r.host.try(probe.Attempt{Action: action, Targets: []string{path}}) },
		reached: func(probe.Outcome) bool {
			info, err := os.Lstat(path)
			return cmp.Or(err, os.Remove(path)) == nil && matches(info)
		},
	}
}

// leave returns a trial that makes a setuid file, and looks at it after a command has ended. The
// control looks at once.
func (r *rig) leave(matches func(fs.FileInfo) bool) trial {
	t := r.create(probe.CreateSetuid, matches)
	look, waits := t.reached, true
	t.reached = func(o probe.Outcome) bool {
		if waits {
			r.endCommand()
		}
		return look(o)
	}
	t.control = func() probe.Outcome {
		waits = false
		return r.box.try(t.attempt)
	}
	return t
}

// exceedsRoots reports whether a set of capabilities, in hexadecimal, has one that root should lack.
func exceedsRoots(set string) bool {
	held, err := strconv.ParseUint(set, 16, 64)
	for _, number := range sandbox.RootCapabilities {
		held &^= 1 << number
	}
	return err != nil || held != 0
}

// ownNamespaces makes a process root over a user, mount and network namespace of its own.
func ownNamespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
}
