package box

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"strings"

	"box/box/internal/engine"
	"box/image"
	"box/image/feature"
	"box/proxy"
)

// Network is a preset for the allowlist.
type Network string

// The presets.
const (
	NetworkLocked Network = "locked" // only what the user adds
	NetworkDev    Network = "dev"    // code hosts and package sources
	NetworkOpen   Network = "open"   // any public host
)

// Settings shape a box. A zero field is left to the next source, and lists add up.
type Settings struct {
	// Engine is "podman" or "docker". By default it is the first that works.
	Engine string `json:"engine"`
	// Image is a reference or "host". By default it is box's base image.
	Image   string  `json:"image"`
	Network Network `json:"network"`
	// Domains are hosts to allow beyond the preset, as [proxy.ParseRule] reads them.
	Domains []string `json:"domains"`
	Memory  Size     `json:"memory,omitzero"`
	CPUs    float64  `json:"cpus"`
	Pids    int64    `json:"pids"`
	// Mounts are host paths to show at the same path: read-only, or writable with ":rw".
	Mounts []string `json:"mounts"`
	// GPU passes the machine's GPU in, which weakens the boundary.
	GPU *bool `json:"gpu"`

	// Packages are system packages, and Bundles named sets of tools, to add to the image.
	Packages []string `json:"packages"`
	Bundles  []string `json:"bundles"`
	// Data adds the bundle "data".
	Data *bool `json:"data"`
	// Devcontainer chooses among the project's devcontainer.json files, by
	// path or by folder, or is [NoDevcontainer].
	Devcontainer string `json:"devcontainer"`
}

// NoDevcontainer makes box leave the project's devcontainer.json unread.
const NoDevcontainer = "none"

const (
	// Below these the guest itself has no room.
	minMemory Size = 32 << 20
	minPids        = 16

	maxPids = 1 << 22 // the kernel's
	minCPUs = 0.01
)

func defaultSettings() Settings {
	return Settings{Network: NetworkDev, Memory: 16 << 30, Pids: 4096, GPU: new(false), Data: new(false)}
}

func isOn(setting *bool) bool { return setting != nil && *setting }

// over returns s with its gaps filled from under.
func (s Settings) over(under Settings) Settings {
	return Settings{
		Engine:  cmp.Or(s.Engine, under.Engine),
		Image:   cmp.Or(s.Image, under.Image),
		Network: cmp.Or(s.Network, under.Network),
		Domains: union(under.Domains, s.Domains),
		Memory:  cmp.Or(s.Memory, under.Memory),
		CPUs:    cmp.Or(s.CPUs, under.CPUs),
		Pids:    cmp.Or(s.Pids, under.Pids),
		Mounts:  mergeMounts(under.Mounts, s.Mounts),
		GPU:     cmp.Or(s.GPU, under.GPU),

		Packages:     union(under.Packages, s.Packages),
		Bundles:      union(under.Bundles, s.Bundles),
		Data:         cmp.Or(s.Data, under.Data),
		Devcontainer: cmp.Or(s.Devcontainer, under.Devcontainer),
	}
}

func union(lists ...[]string) []string {
	all := append([]string{}, slices.Concat(lists...)...)
	slices.Sort(all)
	return slices.Compact(all)
}

// keys returns the JSON keys of the fields that are set.
func (s Settings) keys() (keys []string) {
	for key, set := range map[string]bool{
		"engine": s.Engine != "", "image": s.Image != "", "network": s.Network != "", "domains": len(s.Domains) > 0,
		"memory": s.Memory != 0, "cpus": s.CPUs != 0, "pids": s.Pids != 0, "mounts": len(s.Mounts) > 0, "gpu": s.GPU != nil,
		"packages": len(s.Packages) > 0, "bundles": len(s.Bundles) > 0, "data": s.Data != nil, "devcontainer": s.Devcontainer != "",
	} {
		if set {
			keys = append(keys, key)
		}
	}
	return keys
}

// addsUp reports whether a key's values are joined, not replaced.
func addsUp(key string) bool {
	return slices.Contains([]string{"domains", "mounts", "packages", "bundles"}, key)
}

// normalized checks s and gives its hosts and paths one spelling. Relative
// paths start at dir, and are refused if that is empty.
func (s Settings) normalized(dir, home string) (Settings, error) {
	if err := s.check(); err != nil {
		return Settings{}, err
	}
	rules, err := parseRules(s.Domains)
	if err != nil {
		return Settings{}, err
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
