//go:build linux

// Package inside lets packages check and agent see what package box does not promise to
// other programs. Package box fills in the functions.
package inside

import (
	"context"

	"box/devcontainer/jsonc"
)

// Facts say where the parts of a box are.
type Facts struct {
	Engine string
	// Project is the same path on both sides. Files is the host's folder that the box sees there.
	Project, Files string
	// GitDir is the host's folder that holds the hooks, or would.
	GitDir string
	// UserHome is the real one. State is this box's folder, and Sockets its proxy's.
	UserHome, State, Sockets string

	Binary, Home, Etc Mount
	// Proxy is its address in the box.
	Proxy string
	// HostProbe and BoxProbe are the command lines that start package probe.
	HostProbe, BoxProbe []string
}

// A Mount is one file or folder, by its path on each side.
type Mount struct{ Host, Box string }

// Walls judge a path from the project's top by a box's settings, whether or not a mount covers it now.
type Walls struct{ Hides, Keeps func(path string) bool }

var (
	// Describe is for a box that the caller has open.
	Describe func(ctx context.Context, name string) (Facts, error)
	// ExpandEnv gives each bare name in Options.Env its value.
	ExpandEnv func(entries []string) ([]string, error)
	// HasWorktree is for any box.
	HasWorktree func(name string) (bool, error)
	// WallsOf is for any box. Keeps is true of what it may not write.
	WallsOf func(name string) (Walls, error)
	// StateFolder is for a box that exists.
	StateFolder func(name string) (string, error)
	// ConfigSection returns the value of a key of the user's config file, or the zero Value.
	ConfigSection func(key string) (jsonc.Value, error)
)
