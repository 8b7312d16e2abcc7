//go:build linux

package repos

import (
	"path"
	"slices"

	"box/box/internal/disk"
	"box/box/internal/engine"
)

// Apply makes each seal read-only wherever one of mounts shows it writable. It
// also mounts the folders above a seal on themselves, since a mount point can't
// be renamed. Of two mounts with one target the later counts. Apply looks at no file.
func Apply(mounts []engine.Mount, seals []Seal, project string) []engine.Mount {
	mounts = slices.Clone(mounts)
	byTarget := map[string]engine.Mount{}
	for i, m := range mounts {
		if slices.ContainsFunc(seals, func(s Seal) bool {
			// A project may be a work tree within a bare repository.
			return disk.Within(m.Source, s.Path) && (!disk.Within(m.Source, project) || !disk.Within(project, s.Path))
		}) {
			mounts[i].Writable = false
		}
		byTarget[m.Target] = mounts[i]
	}
	var added []engine.Mount
	for _, m := range mounts {
		if !m.Writable || byTarget[m.Target] != m {
			continue
		}
		for _, s := range seals {
			// Only a seal around the project can hold another, and it has covered that one.
			if disk.Within(s.Path, m.Source) && !slices.ContainsFunc(added, func(a engine.Mount) bool {
				return !a.Writable && disk.Within(m.Target+s.Path[len(m.Source):], a.Target) && disk.Within(a.Target, m.Target)
			}) {
				added = append(added, seal(m, s.Path[len(m.Source):], byTarget)...)
			}
		}
	}
	return append(mounts, added...)
}

// seal returns the mounts for the path below m, down to where another mount takes over.
func seal(m engine.Mount, below string, byTarget map[string]engine.Mount) (mounts []engine.Mount) {
	for rel := below; rel != "/" && rel != ""; rel = path.Dir(rel) {
		if _, taken := byTarget[m.Target+rel]; taken {
			mounts = nil
		} else {
			mounts = append(mounts, engine.Mount{Source: m.Source + rel, Target: m.Target + rel, Writable: rel != below})
		}
	}
	return mounts
}
