//go:build linux

package box

import (
	"slices"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/devcontainer"
)

// workspace returns the project's second path and the folder for lifecycle
// commands. It is the project's own path if there is no second one to be had.
func (r *request) workspace(mounts []engine.Mount) (w devcontainer.Workspace, blocker string) {
	own := devcontainer.Workspace{Mount: r.project, Folder: r.project}
	if r.dev == nil {
		return own, ""
	}
	w = r.dev.Workspace
	if disk.Within(w.Folder, w.Mount) {
		own.Folder += w.Folder[len(w.Mount):]
	}
	taken := []string{r.project, boxHome(r.project), rootDir}
	for _, m := range mounts {
		taken = append(taken, m.Target)
	}
	// An engine would make mount points in the outer of the two.
	i := slices.IndexFunc(taken, func(path string) bool { return disk.Within(path, w.Mount) || disk.Within(w.Mount, path) })
	switch {
	case w.Mount == r.project:
		return own, ""
	case i >= 0:
		return own, taken[i]
	}
	return w, ""
}

// omissions lists what the devcontainer asks for that box can't do, given the box's other mounts.
func (r *request) omissions(mounts []engine.Mount) []devcontainer.Omitted {
	omitted := slices.Clone(r.dev.Unsupported)
	if _, blocker := r.workspace(mounts); blocker != "" {
		reason := r.dev.Workspace.Mount + " overlaps " + blocker + ", so the project is only at its own path"
		omitted = append(omitted, devcontainer.Omitted{Field: "workspaceFolder", Reason: reason})
	}
	return omitted
}

// twins repeats, at the second path, every mount within the project. Without
// them that path would show the host's .git.
func twins(mounts []engine.Mount, project, second string) (repeated []engine.Mount) {
	for _, m := range mounts {
		if disk.Within(m.Target, project) {
			m.Target = second + m.Target[len(project):]
			repeated = append(repeated, m)
		}
	}
	return repeated
}

// outerMounts are those that the image and the user bring.
func (p *plan) outerMounts(img boxImage) (mounts []engine.Mount) {
	for _, folder := range img.folders {
		mounts = append(mounts, engine.Mount{Source: folder, Target: folder})
	}
	return slices.Concat(mounts, img.covers, p.mounts)
}
