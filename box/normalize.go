//go:build linux

package box

import (
	"errors"
	"runtime"
	"slices"
	"strings"

	"box/box/internal/engine"
	"box/image"
	"box/image/feature"
	"box/proxy"
)

const (
	// Below these the guest itself has no room.
	minMemory Size = 32 << 20
	minPids        = 16

	maxPids = 1 << 22 // the kernel's
	minCPUs = 0.01
)

// normalized checks s and gives its hosts and paths one spelling. Relative
// paths start at dir. If that is empty, patterns start at the project and mounts are refused.
func (s Settings) normalized(dir, home string) (Settings, error) {
	if err := s.check(); err != nil {
		return Settings{}, err
	}
	rules, err := parseRules(s.Domains)
	if err != nil {
		return Settings{}, err
	}
	if s.Deny, err = parseRules(s.Deny); err != nil {
		return Settings{}, err
	}
	for _, list := range s.patterns() {
		*list = slices.Clone(*list)
		for i, pattern := range *list {
			if (*list)[i], err = normalizePattern(pattern, dir, home); err != nil {
				return Settings{}, err
			}
		}
	}
	s.Domains, s.Mounts = rules, slices.Clone(s.Mounts)
	for i, mount := range s.Mounts {
		if s.Mounts[i], err = normalizeMount(mount, dir, home); err != nil {
			return Settings{}, err
		}
	}
	return s, nil
}

func (s Settings) check() error {
	switch {
	case s.Engine != "" && !slices.Contains(engine.Names(), s.Engine):
		return problem("choose "+strings.Join(engine.Names(), " or "), "unknown engine %q", s.Engine)
	case !slices.Contains([]Network{"", NetworkLocked, NetworkDev, NetworkOpen}, s.Network):
		return problem("choose locked, dev or open", "unknown network %q", s.Network)
	case s.Memory != 0 && s.Memory < minMemory:
		return problem("give at least "+minMemory.String()+", with a unit, as in 512m or 16g", "a memory limit of %s is too small", s.Memory)
	case s.Pids != 0 && (s.Pids < minPids || s.Pids > maxPids):
		return problem("give a number from 16 to 4194304; threads count too", "invalid process limit %d", s.Pids)
	case s.CPUs != 0 && !(minCPUs <= s.CPUs && s.CPUs <= float64(runtime.NumCPU())):
		return problem("give a number from 0.01 up to the machine's count, as in 0.5", "invalid CPU limit %v: this machine has %d", s.CPUs, runtime.NumCPU())
	case s.Image != "" && s.Image != image.Host:
		if err := image.CheckRef(s.Image); err != nil {
			return withHint(err, "name an image as in ubuntu:24.04, or use this machine's tools with --image host")
		}
	}
	for _, name := range s.Packages {
		if err := feature.CheckPackage(name); err != nil {
			return err
		}
	}
	return nil
}

// parseRules returns each host in its one spelling.
func parseRules(hosts []string) ([]string, error) {
	rules := make([]string, len(hosts))
	for i, host := range hosts {
		rule, err := proxy.ParseRule(host)
		switch {
		case errors.Is(err, proxy.ErrLocal):
			return nil, withHint(err, "a server inside the box is reachable there as localhost with no rule")
		case host == "*":
			return nil, withHint(err, "to allow every public host, use --network open")
		case err != nil:
			return nil, withHint(err, "write example.com, *.example.com, example.com:8443 or a URL")
		}
		rules[i] = rule.String()
	}
	return rules, nil
}
