//go:build linux

package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// namespaceFailures are parts of what bubblewrap says when it gets no user
// namespace, or one in which it may do nothing.
var namespaceFailures = []string{"namespace", "uid map", "gid map", "RTM_NEW", "make / slave", "mount proc", "pivot_root", "mount tmpfs"}

// Explain adds the cause, where the machine shows one, to an engine's failure.
func (s System) Explain(name string, err error) string {
	if p := s.blockedNamespaces(name, err); p.Problem != "" {
		return fmt.Sprintf("%s (%v)", p.Problem, err)
	}
	return err.Error()
}

// blockedNamespaces says why bubblewrap failed with err, if that was for want of namespaces.
func (s System) blockedNamespaces(name string, err error) Prerequisite {
	says := func(words string) bool { return strings.Contains(err.Error(), words) }
	if name != Bubblewrap || errors.Is(err, ErrNotInstalled) || !slices.ContainsFunc(namespaceFailures, says) {
		return Prerequisite{}
	}
	p := s.userNamespaces()
	switch armor := s.appArmor("bwrap"); {
	case p.Problem != "":
		p.Problem = "user namespaces are turned off: " + p.Problem
	case s.inContainer():
		p.Problem = "this is a container, which blocks user namespaces or a new /proc"
		p.Fix = "docker run --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined ...  # on its host; or run box there"
	case armor.Problem != "":
		p.Problem, p.Fix = "AppArmor restricts user namespaces, and "+armor.Problem, armor.Fix
	case strings.Contains(read(s.Root, "proc/self/status"), "\nSeccomp:\t2"):
		p.Problem = "box runs under a seccomp filter that blocks user namespaces, as in a box or a restricted service"
		p.Fix = "systemd-run --user --pty --same-dir box doctor  # or any shell outside that sandbox"
	}
	return p
}

func (s System) inContainer() bool {
	return slices.ContainsFunc([]string{".dockerenv", "run/.containerenv", "run/systemd/container", "run/secrets/kubernetes.io"},
		func(mark string) bool { return exists(s.Root, mark) })
}
