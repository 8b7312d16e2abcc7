// Package dockerfile turns an untrusted Dockerfile into a build context.
package dockerfile

import (
	"context"
	"errors"
	"io"
	"io/fs"
)

// Name is the Dockerfile's path in an archive.
const Name = ".box.Dockerfile"

// Source names a Dockerfile and what it is built from.
type Source struct {
	Files               fs.FS
	Dockerfile, Context string
	Args                []string
	Target              string
}

// Recipe is a vetted Dockerfile.
type Recipe struct{}

// Base is an outside image.
type Base struct {
	Ref     string   `json:"ref"`
	ID      string   `json:"id"`
	Env     []string `json:"env,omitempty"`
	OnBuild []string `json:"on_build,omitempty"`
}

// Build is a recipe with its images pinned.
type Build struct{}

// Builder is a program that runs Dockerfiles.
type Builder int

// The builders.
const (
	DockerClassic Builder = iota
	Podman4
	Podman5
	BuildKit
)

// Packing is what an archive needs beyond the build.
type Packing struct {
	Label   string
	Fetch   func(ctx context.Context, url string) (io.ReadCloser, error)
	Builder Builder
}

// Load parses and vets.
func Load(Source) (*Recipe, error) { return nil, errors.ErrUnsupported }

// Images lists the outside images.
func (r *Recipe) Images() []string { return nil }

// Bind pins the images.
func (r *Recipe) Bind([]Base) (*Build, error) { return nil, errors.ErrUnsupported }

// Missing lists what a builder lacks.
func (b *Build) Missing(Builder) []string { return nil }

// Stamp digests the inputs' metadata.
func (b *Build) Stamp() (string, error) { return "", errors.ErrUnsupported }

// Key digests the inputs.
func (b *Build) Key() (string, error) { return "", errors.ErrUnsupported }

// Archive writes the context.
func (b *Build) Archive(context.Context, io.Writer, Packing) error { return errors.ErrUnsupported }
