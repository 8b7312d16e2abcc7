//go:build linux

package box

import (
	"context"
	"path/filepath"
	"slices"

	"box/box/internal/access"
	"box/box/internal/disk"
	"box/box/internal/mountlog"
)

// mountsFolder holds the records of a box's writable mounts.
const mountsFolder = "mounts"

func (s state) mountLog(rec *record) mountlog.Log {
	log := mountlog.Log{Dir: s.file(mountsFolder), Project: rec.Project}
	for _, place := range rec.Hidden {
		if place.Intact() {
			log.Masked = append(log.Masked, place.Source)
		}
	}
	return log
}

// loggedMounts leaves out the mounts that the project's own checkpoints cover.
func (p *plan) loggedMounts() []string {
	return slices.DeleteFunc(p.writableMounts(), func(path string) bool { return disk.Within(path, p.files) })
}

// DiffMounts returns those files of [Diff] that lie in writable mounts, which [PreviewMerge] leaves out.
func DiffMounts(ctx context.Context, name string, r Reporter) (files []FileChange, err error) {
	err = withProject(ctx, name, func(s state, rec *record) error {
		files = s.mountChanges(ctx, rec, r)
		return context.Cause(ctx)
	})
	return files, err
}

// mountChanges lists what the box changed in its writable mounts, and says where that is not the whole.
func (s state) mountChanges(ctx context.Context, rec *record, reporter Reporter) (files []FileChange) {
	reports, err := s.mountLog(rec).Changes(ctx)
	for _, r := range reports {
		for _, c := range r.Changes {
			f := fileChange(c)
			f.Mount = r.Mount
			files = append(files, f)
		}
		if r.Large {
			reporter.notice(r.Mount + " is too large to record, so its changes have no patch, and a deleted file shows only as its folder")
		}
	}
	if err != nil {
		reporter.notice("the list may lack changes in " + err.Error())
	}
	return files
}

// tellMountsNotUndone names the changes that box undo leaves as they are.
func (s state) tellMountsNotUndone(ctx context.Context, rec *record, r Reporter) {
	var paths []string
	for _, f := range s.mountChanges(ctx, rec, Reporter{}) {
		paths = append(paths, f.Path)
	}
	if len(paths) > 0 {
		r.notice("box undo does not cover writable mounts, where the box changed " + someOf(paths))
	}
}

// hidesInMount reports whether the box's settings hide the host's file at path, which a mount shows.
func (rec *record) hidesInMount(path string) bool {
	names := []string{path}
	for _, target := range mountPaths(rec.Settings.Mounts) {
		if source := disk.Resolve(target); disk.Within(path, source) {
			names = append(names, target+path[len(source):])
		}
	}
	return slices.ContainsFunc(rec.Hidden, func(h access.Place) bool { return disk.Within(path, h.Source) }) ||
		slices.ContainsFunc(rec.Settings.Hide, func(pattern string) bool {
			if !filepath.IsAbs(pattern) {
				pattern = filepath.Join(disk.QuoteGlob(rec.Project), pattern)
			}
			return slices.ContainsFunc(names, func(name string) bool { return access.Holds(pattern, name) })
		})
}
