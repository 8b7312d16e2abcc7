//go:build linux

package box

import (
	"path/filepath"
	"slices"

	"box/devcontainer"
	"box/image/feature"
)

func (h *host) bundleDir() string { return filepath.Join(h.configDir, "bundles") }

// Bundles returns the names of the built-in bundles and the user's own.
func Bundles() (names []string) {
	if h, err := newHost(); err == nil {
		for _, b := range feature.Bundles(h.bundleDir()) {
			names = append(names, b.Name)
		}
	}
	return names
}

func (h *host) checkBundles(names []string) error {
	for _, name := range names {
		if err := feature.CheckBundle(h.bundleDir(), name); err != nil {
			return err
		}
	}
	return nil
}

// ownsBundle reports whether the bundle is the user's, and so may hold private files.
func (h *host) ownsBundle(name string) bool {
	return slices.ContainsFunc(feature.Bundles(h.bundleDir()), func(b feature.Bundle) bool { return b.Name == name && !b.BuiltIn })
}

// dropUnknownBundles lets a project name a bundle that only some of its people have.
func (h *host) dropUnknownBundles(d *definition) {
	d.wanted.Bundles = slices.DeleteFunc(d.wanted.Bundles, func(name string) bool {
		err := feature.CheckBundle(h.bundleDir(), name)
		if err != nil {
			d.Unsupported = append(d.Unsupported, devcontainer.Omitted{Field: "customizations.box.bundles", Reason: err.Error()})
		}
		return err != nil
	})
}

// bundles adds the one that Data stands for.
func (s Settings) bundles() []string {
	if isOn(s.Data) {
		return union(s.Bundles, []string{"data"})
	}
	return s.Bundles
}
