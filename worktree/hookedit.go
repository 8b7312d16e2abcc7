//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// A HookEdit is a file that a box has changed in its copy of a hook folder, and that
// differs from the project's.
type HookEdit struct {
	Path      string // relative to the project
	Host, Box HookFile
	// Committed means that the edit is in the box's HEAD. Otherwise it exists only in the copy.
	Committed bool
	// Err says why a copy can't be compared. Path then names the folder, and ends in a slash.
	Err error

	folder string
	base   string
}

// HookEdits lists what the box has changed in its copies of hook folders.
func (p Private) HookEdits(ctx context.Context) (edits []HookEdit) {
	for _, c := range p.hookCopies() {
		sides, err := c.read()
		if err != nil {
			edits = append(edits, HookEdit{Path: c.folder + "/", Err: err})
			continue
		}
		edited, _ := sides.differing()
		if edited = withoutGenerated(edited); len(edited) == 0 {
			continue
		}
		committed := p.committedHooks(ctx, c, sides.box, p.boxHead(), edited)
		for _, name := range edited {
			edits = append(edits, HookEdit{
				Path: c.folder + "/" + name, Host: sides.host[name], Box: sides.box[name], Committed: slices.Contains(committed, name),
				folder: c.folder, base: sides.base[name],
			})
		}
	}
	return edits
}

// boxHead returns the box's HEAD commit, or "" if it can't be read.
func (p Private) boxHead() string {
	box, err := openFolder(p.gitDir(), nil)
	if err != nil {
		return ""
	}
	defer box.close()
	state, _ := readBox(box)
	return state.refs.resolve("HEAD")
}

// hookNews returns a notice about uncommitted hook edits that have not been reported
// yet. The user's own git status doesn't show them.
func (p Private) hookNews(ctx context.Context) []string {
	var paths, told []string
	for _, e := range p.HookEdits(ctx) {
		if !e.Committed && e.Err == nil {
			paths = append(paths, e.Path)
		}
	}
	_ = loadJSON(p.hooksToldFile(), &told) // at worst, the user is told again
	if slices.Equal(paths, told) {
		return nil
	}
	_ = saveJSON(p.hooksToldFile(), paths)
	news := without(paths, told)
	if len(news) == 0 {
		return nil
	}
	if len(news) > 1 {
		news[0] += fmt.Sprintf(" and %d more", len(news)-1)
	}
	return []string{printable(fmt.Sprintf("the box changed %s in its own copy of your git hooks; review and take that with: box merge %s", news[0], p.Name))}
}

// MergeWithHooks calls [Private.Merge], then writes edits to the project's hook
// folders. If an edit would overwrite uncommitted work, it changes nothing.
func (p Private) MergeWithHooks(ctx context.Context, edits []HookEdit) (merged int, err error) {
	ctx, unlock, err := p.LockProject(ctx)
	if err != nil {
		return 0, err
	}
	defer unlock()
	if dirty, err := p.overwrittenHooks(ctx, edits); err != nil {
		return 0, err
	} else if len(dirty) > 0 {
		return 0, &DirtyError{dirty}
	}
	if merged, err = p.Merge(ctx); err != nil {
		return merged, err
	}
	return merged, p.writeHookEdits(ctx, edits)
}

// writeHookEdits writes edits to the project's hook folders.
func (p Private) writeHookEdits(ctx context.Context, edits []HookEdit) (err error) {
	for _, c := range p.hookCopies() {
		files := map[string]HookFile{}
		for _, e := range edits {
			if e.folder == c.folder {
				files[strings.TrimPrefix(e.Path, c.folder+"/")] = e.Box
			}
		}
		if len(files) > 0 {
			err = errors.Join(err, p.writeHookFolder(c, files))
		}
		// Update the copy's base, so that if the user now reverts a hook, that counts
		// as their change. If this fails, the next Sync reports it.
		_ = p.refreshHookCopy(ctx, c, "")
	}
	return err
}

// overwrittenHooks lists the edits that would overwrite a file that the user has changed
// since it was copied to the box, and has not committed.
func (p Private) overwrittenHooks(ctx context.Context, edits []HookEdit) (dirty []string, err error) {
	for _, e := range edits {
		if e.Host.digest() == e.base {
			continue
		}
		head, err := p.hostHead(ctx)
		if err != nil {
			return nil, err
		}
		name := strings.TrimPrefix(e.Path, e.folder+"/")
		if e.Host.Mode != 0 && len(p.committedHooks(ctx, p.hookCopy(e.folder), map[string]HookFile{name: e.Host}, head, []string{name})) == 0 {
			dirty = append(dirty, e.Path)
		}
	}
	return dirty, nil
}

func (p Private) writeHookFolder(c hookCopy, files map[string]HookFile) error {
	project, err := openFolder(p.Project, nil)
	if err != nil {
		return err
	}
	defer project.close()
	if err := project.mkdir(c.folder); err != nil {
		return err
	}
	if physical, _ := filepath.EvalSymlinks(c.hostPath); physical != c.hostPath {
		return fmt.Errorf("%s %w", printable(c.folder), ErrSymlink)
	}
	f, err := openFolder(c.hostPath, nil)
	if err != nil {
		return err
	}
	defer f.close()
	return f.writeHooks(files)
}
