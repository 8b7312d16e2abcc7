//go:build linux

package box

import (
	"box/box/internal/settings"
	"box/box/internal/store"
	"box/image/feature"
)

type (
	// Settings shape a box: its engine, image, network, limits and files. A zero field
	// is left to the next source, and lists add up. docs/settings.md describes each.
	Settings = settings.Settings
	// A Setting describes one field of [Settings], for a program that offers it as a flag.
	Setting = settings.Setting
	// Network is a preset for the allowlist.
	Network = settings.Network
	// Size is a number of bytes, written as in "512m", "1.5G" or "16 GB". Units are powers of 1024.
	Size = settings.Size
	// Duration is a length of time above zero, written as in "30s" or "1h30m".
	Duration = settings.Duration
	// A Route lets commands use a service with a secret that stays outside the
	// box. They get a base URL and a placeholder, and the proxy adds the real value.
	Route = settings.Route
	// A Secret says where on the host a route's value comes from.
	Secret = settings.Secret
	// A Wish is something that a repository asks for and only the user can grant.
	Wish = settings.Wish
	// A HostQuestion is about a connection that waits for [Options.AskHost].
	HostQuestion = settings.HostQuestion
	// A HostAnswer says whether a host may be reached, and for how long.
	HostAnswer = settings.HostAnswer
)

// The presets.
const (
	NetworkLocked = settings.NetworkLocked // only what the user adds
	NetworkDev    = settings.NetworkDev    // code hosts and package sources
	NetworkOpen   = settings.NetworkOpen   // any public host
)

// The answers. "Once" lasts until [Open] or [Build] returns.
const (
	RefuseOnce      = settings.RefuseOnce
	AllowOnce       = settings.AllowOnce
	AllowForBox     = settings.AllowForBox     // as [Allow] does with [ThisBox]
	AllowForProject = settings.AllowForProject // as [Allow] does with [WholeProject]
	RefuseAlways    = settings.RefuseAlways    // and don't ask again in this project; a grant still allows the host
)

// NoDevcontainer is the value for Devcontainer in [Settings] that leaves the project's devcontainer.json unread.
const NoDevcontainer = settings.NoDevcontainer

// AllSettings describes every setting that the box command has a flag for.
func AllSettings() []Setting { return settings.All() }

// Bundles returns the names of the built-in bundles and the user's own.
func Bundles() (names []string) {
	if h, err := store.NewHost(); err == nil {
		for _, b := range feature.Bundles(h.BundleDir()) {
			names = append(names, b.Name)
		}
	}
	return names
}
