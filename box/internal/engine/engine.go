// Package engine puts Podman and Docker behind one small interface. An engine
// creates, starts, stops, removes, lists and builds. It decides nothing about
// what a box may do: that is all in the [Spec].
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// The engines' names, as users type them.
const (
	Podman = "podman"
	Docker = "docker"
)

// Names lists the engines in order of preference.
func Names() []string { return []string{Podman, Docker} }

var (
	// ErrNotInstalled means that there is no sign of the engine on this machine.
	ErrNotInstalled = errors.New("not installed")
	// ErrNoImage means that the engine does not hold the image.
	ErrNoImage = errors.New("no such image")
	// ErrNameTaken means that another container has the name.
	ErrNameTaken = errors.New("container name in use")
)

// An Engine is a connection to Podman or Docker. It is safe for concurrent use.
type Engine interface {
	Info() Info

	Create(ctx context.Context, spec Spec) (id string, err error)
	Start(ctx context.Context, id string) error
	// Wait returns a container's exit status once it has stopped.
	Wait(ctx context.Context, id string) (int, error)
	// Output returns the last lines that a container's PID 1 wrote.
	Output(ctx context.Context, id string) (string, error)
	// Stop and Remove succeed if the container is already gone.
	Stop(ctx context.Context, id string, grace time.Duration) error
	Remove(ctx context.Context, id string) error
	// List returns the containers, running or not, with all the KEY=VALUE labels.
	List(ctx context.Context, labels ...string) ([]Container, error)

	Image(ctx context.Context, ref string) (Image, error)
	Pull(ctx context.Context, ref string, progress func(string)) error
	// Import does nothing if the tag exists.
	Import(ctx context.Context, tag string, rootfs io.Reader) error
	// Build runs a trusted Containerfile: its steps have the host's network.
	Build(ctx context.Context, tag string, containerfile []byte, args []string, progress func(string)) error
}

// Info describes a connected engine.
type Info struct {
	Name     string
	Version  string
	Rootless bool
	// UID and GID are the ids in a container that stand for the user.
	UID, GID int
}

// A Container is one entry of a listing.
type Container struct {
	ID      string
	Running bool
	Labels  map[string]string
}

// An Image is what box needs to know of one.
type Image struct {
	ID  string
	Env []string
}

// Host is what an engine needs from the machine that it runs on.
type Host struct {
	// LookPath finds a program that is safe to run on the host.
	LookPath func(name string) (string, error)
	// Environ returns the environment for such a program.
	Environ func() []string
}

// Connect connects to the named engine, starting Podman's service if needed.
func Connect(ctx context.Context, name string, host Host) (Engine, error) {
	switch name {
	case Podman:
		return connectPodman(ctx, host)
	case Docker:
		return connectDocker(ctx, host)
	}
	return nil, fmt.Errorf("unknown engine %q", name)
}
