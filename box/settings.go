//go:build linux

package box

import (
	"cmp"
	"slices"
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
	// Engine is "podman", "docker" or "bwrap". By default it is the first that works.
	Engine string `json:"engine"`
	// Image is a reference or "host". By default it is box's base image.
	Image   string  `json:"image"`
	Network Network `json:"network"`
	// Domains are hosts to allow beyond the preset: "example.com", "*.example.com",
	// either with ":port", an IP address, or a URL.
	Domains []string `json:"domains"`
	// Deny are hosts to refuse whatever allows them. Without a port, that is on every port.
	Deny []string `json:"deny"`
	// Exact leaves out the hosts that [Allow] adds, as an srt settings file asks.
	Exact bool `json:"exact,omitzero"`

	Memory Size    `json:"memory,omitzero"`
	CPUs   float64 `json:"cpus"`
	Pids   int64   `json:"pids"`
	// CPUTime limits each command, FileSize each file that it writes, and
	// Upload what the box sends to each host from its start to its stop.
	CPUTime  Duration `json:"cpu_time,omitzero"`
	FileSize Size     `json:"file_size,omitzero"`
	Upload   Size     `json:"upload,omitzero"`

	// ReadOnly closes the project to writing, but for what Write opens. Protect
	// closes paths, and Hide makes them unreadable. All three hold paths or
	// globs, in which ** is any depth.
	ReadOnly *bool    `json:"read_only"`
	Write    []string `json:"write"`
	Protect  []string `json:"protect"`
	Hide     []string `json:"hide"`
	// Mounts are host paths to show at the same path: read-only, or writable with ":rw".
	Mounts []string `json:"mounts"`
	// GPU passes the machine's GPU in, which weakens the boundary.
	GPU *bool `json:"gpu"`

	// Packages are system packages, and Bundles named sets of tools, to add to the image.
	Packages []string `json:"packages"`
	Bundles  []string `json:"bundles"`
	// Data lets commands read from Hugging Face with the user's token, which
	// stays outside the box. It also adds the bundle "data".
	Data *bool `json:"data"`
	// Devcontainer chooses among the project's devcontainer.json files, by
	// path or by folder, or is [NoDevcontainer].
	Devcontainer string `json:"devcontainer"`
}

// NoDevcontainer makes box leave the project's devcontainer.json unread.
const NoDevcontainer = "none"

func defaultSettings() Settings {
	return Settings{Network: NetworkDev, Memory: 16 << 30, Pids: 4096, ReadOnly: new(false), GPU: new(false), Data: new(false)}
}

func isOn(setting *bool) bool { return setting != nil && *setting }

// over returns s with its gaps filled from under.
func (s Settings) over(under Settings) Settings {
	return Settings{
		Engine:  cmp.Or(s.Engine, under.Engine),
		Image:   cmp.Or(s.Image, under.Image),
		Network: cmp.Or(s.Network, under.Network),
		Domains: union(under.Domains, s.Domains),
		Deny:    union(under.Deny, s.Deny),
		Exact:   s.Exact || under.Exact,

		Memory:   cmp.Or(s.Memory, under.Memory),
		CPUs:     cmp.Or(s.CPUs, under.CPUs),
		Pids:     cmp.Or(s.Pids, under.Pids),
		CPUTime:  cmp.Or(s.CPUTime, under.CPUTime),
		FileSize: cmp.Or(s.FileSize, under.FileSize),
		Upload:   cmp.Or(s.Upload, under.Upload),

		ReadOnly: cmp.Or(s.ReadOnly, under.ReadOnly),
		Write:    union(under.Write, s.Write),
		Protect:  union(under.Protect, s.Protect),
		Hide:     union(under.Hide, s.Hide),
		Mounts:   mergeMounts(under.Mounts, s.Mounts),
		GPU:      cmp.Or(s.GPU, under.GPU),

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
		"deny": len(s.Deny) > 0, "cpu_time": s.CPUTime != 0, "file_size": s.FileSize != 0, "upload": s.Upload != 0,
		"read_only": s.ReadOnly != nil, "write": len(s.Write) > 0, "protect": len(s.Protect) > 0, "hide": len(s.Hide) > 0,
	} {
		if set {
			keys = append(keys, key)
		}
	}
	return keys
}

// addsUp reports whether a key's values are joined, not replaced.
func addsUp(key string) bool {
	return slices.Contains([]string{"domains", "deny", "mounts", "write", "protect", "hide", "packages", "bundles"}, key)
}
