// Package feature fetches and orders Dev Container Features and bundles.
package feature

import (
	"context"
	"errors"
	"io"
	"io/fs"

	"box/devcontainer"
)

// Store fetches Features and keeps them by digest.
type Store struct {
	Dir      string
	Permit   func(host string) error
	Refresh  bool
	Progress func(detail string)
}

// Request is what a project asks for.
type Request struct {
	Project   fs.FS
	Dir       string
	Features  []devcontainer.Feature
	Order     []string
	Lock      []devcontainer.Locked
	Bundles   []string
	BundleDir string
}

// Feature is one that is ready to install.
type Feature struct{ Ref, Version, Digest string }

// Bundle is a named set of tools.
type Bundle struct {
	Name, Description string
	BuiltIn           bool
}

// Layers is what goes on a base image.
type Layers struct {
	Base, BaseUser, BaseMetadata string
	Packages                     []string
	Features                     []Feature
	ContainerUser, RemoteUser    string
	UID, GID                     int
	Adopt                        bool
	CA                           []byte
	Env                          []string
	Label                        string
}

// Resolve returns the Features in install order.
func (s Store) Resolve(context.Context, Request) ([]Feature, error) { return nil, nil }

// Host returns the host that a reference names.
func Host(string) string { return "" }

// Stamp changes when the request does.
func (r Request) Stamp() (string, error) { return "", nil }

// Bundles lists the bundles.
func Bundles(string) []Bundle { return nil }

// CheckBundle reports whether a bundle exists.
func CheckBundle(_, _ string) error { return nil }

// CheckPackage reports whether name names a package.
func CheckPackage(string) error { return nil }

// Key is a digest of all that decides the image.
func (l Layers) Key() string { return "" }

// Archive writes the build context.
func (l Layers) Archive(io.Writer) error { return errors.ErrUnsupported }

// Metadata returns the new devcontainer.metadata label.
func (l Layers) Metadata() string { return "" }
