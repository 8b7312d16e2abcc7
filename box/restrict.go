//go:build linux

package box

import (
	"path/filepath"
	"slices"

	"box/box/internal/access"
	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/worktree"
)

// restrict applies the plan to all of a box's other mounts, twins apart. It looks at no file.
func (s state) restrict(p *plan, img boxImage, mounts []engine.Mount) []engine.Mount {
	a := p.access
	if a.Tree.Project == "" {
		return mounts
	}
	dotGit := filepath.Join(p.project, ".git")
	var kept []engine.Mount
	var covers []access.Place
	for _, m := range slices.Concat(mounts, onThemselves(a.Opened, true), onThemselves(a.Pinned, true), onThemselves(a.Protected, false)) {
		ofGit := slices.ContainsFunc(p.git.Mounts, func(g worktree.Mount) bool { return engine.Mount(g) == m })
		private := ofGit && m.Source != m.Target
		switch {
		case a.Hides(m.Target):
			continue
		case private && a.Hides(dotGit): // and so are the history's objects, wherever they are mounted
			if disk.Within(m.Target, p.project) {
				covers = append(covers, access.Place{Target: m.Target, Folder: true})
			}
			continue
		case a.Protects(m.Target), private && (a.ReadOnly || a.Protects(dotGit)):
			m.Writable = false
		case a.ReadOnly && (m.Target == p.project || ofGit && !a.Opens(m.Target)):
			m.Writable = false
		}
		kept = append(kept, m)
	}
	for _, place := range slices.Concat(a.Hidden, covers) {
		unseen := slices.ContainsFunc(img.covers, func(m engine.Mount) bool { return disk.Within(place.Target, m.Target) })
		if place.Kind == access.System && (!img.Host || unseen) {
			continue
		}
		mask := engine.Mount{Source: s.file(maskFile), Target: place.Target}
		if place.Folder {
			mask.Source = s.file(maskFolder)
		}
		kept = append(kept, mask)
	}
	return kept
}

func onThemselves(places []access.Place, writable bool) (mounts []engine.Mount) {
	for _, p := range places {
		mounts = append(mounts, engine.Mount{Source: p.Source, Target: p.Target, Writable: writable})
	}
	return mounts
}

// A projectMount says whether a box can write the host's files at and below a path.
type projectMount struct {
	Target   string `json:"target"`
	Writable bool   `json:"writable"`
	// Obeyed is the identity of the host's file or folder, if that is covered because the host's git obeys it.
	Obeyed string `json:"obeyed,omitempty"`
}

// projectMounts keeps the order of a spec, in which the outer mounts come first.
func (p *plan) projectMounts(mounts []engine.Mount) (within []projectMount) {
	for _, m := range mounts {
		if !disk.Within(m.Target, p.project) {
			continue
		}
		mount := projectMount{Target: m.Target, Writable: m.Writable}
		if slices.Contains(p.git.HookCopies, m.Target) || slices.Contains(p.git.Mounts, worktree.Mount{Source: m.Target, Target: m.Target}) {
			mount.Writable, mount.Obeyed = false, disk.Identity(m.Target)
		}
		within = append(within, mount)
	}
	return within
}

// couldWrite goes by the innermost mount.
func (rec *record) couldWrite(path string) bool {
	for _, m := range slices.Backward(rec.Mounted) {
		if disk.Within(path, m.Target) {
			return m.Writable
		}
	}
	return false
}
