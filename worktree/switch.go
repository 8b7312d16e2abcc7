//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// prepareSwitch prepares the index of s for moving the project from head to result. It
// returns the tree that git read-tree must start from.
//
// For a box in place, a file that differs from head already contains the box's work,
// and maybe later edits. Its version in result is staged, and the file is left alone.
//
// In a worktree's merge, and for the paths in obeyed, the box can't have written the
// project's file. A file that differs from head is then accepted only if it matches
// result exactly, as after a killed merge.
func (p Private) prepareSwitch(ctx context.Context, h *checkout, s *scratch, old index, obeyed obeyedPaths, head, result string) (string, error) {
	changes, err := s.changes(ctx, head, result)
	if err != nil {
		return "", err
	}
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.path
	}
	if err := s.checkRules(paths); err != nil {
		return "", err
	}
	inIndex, err := s.byPath(ctx, old)
	if err != nil {
		return "", err
	}
	if err := old.copyTo(s.dir); err != nil {
		return "", err
	}
	edited, err := s.edited(ctx)
	if err != nil {
		return "", err
	}
	project, err := openFolder(p.Project, nil)
	if err != nil {
		return "", err
	}
	defer project.close()
	replaced := removedPaths(changes)
	var dirty []string
	var present, written []change
	for _, c := range changes {
		if newGitlink([]change{c}) != "" && project.has(c.path+"/.git") {
			return "", fmt.Errorf("%q is a nested repository, whose config your git would obey; check it, then use git merge", c.path)
		}
		entry := inIndex[c.path]
		entry.flags = 0
		switch {
		case entry != c.from && entry != c.to && inIndex[c.path].flags&flagIntentToAdd == 0:
			dirty = append(dirty, c.path)
		case entry == c.from && !edited[c.path] && (c.from.mode != 0 || !occupied(project, c, replaced)):
			written = append(written, c)
		default:
			present = append(present, c)
		}
	}
	if err := p.checkMergeFilters(ctx, h, s, result, written, present); err != nil {
		return "", err
	}
	from, err := s.stagePresent(ctx, head, present)
	if !p.Worktree {
		present = obeyed.among(present)
	}
	if err == nil {
		var unlike []string
		unlike, err = s.unlike(ctx, project, present)
		dirty = append(dirty, unlike...)
	}
	if len(dirty) > 0 {
		return "", &DirtyError{slices.Sorted(slices.Values(dirty))}
	}
	return from, err
}

// checkOut runs git read-tree -u. Git inherits locks, so if this process is killed,
// git finishes the checkout and the next command waits for it.
func (s *scratch) checkOut(ctx context.Context, locks []*os.File, args ...string) error {
	c := s.command(append([]string{"read-tree", "-u"}, args...)...)
	c.locks, c.deadline = locks, bulkDeadline
	_, err := c.run(ctx)
	return err
}

// edited returns the files that differ from s's index.
func (s *scratch) edited(ctx context.Context) (map[string]bool, error) {
	if _, err := s.run(ctx, "", "update-index", "-q", "--ignore-submodules", "--refresh"); err != nil && !answeredNo(err) {
		return nil, err
	}
	out, err := s.run(ctx, "", "diff-files", "--name-only", "-z", "--ignore-submodules=all")
	return setOf(fields(out)), err
}

// unlike returns the paths whose files on disk don't match the new side of changes.
// The changes must already be staged in s.
func (s *scratch) unlike(ctx context.Context, project folder, changes []change) (paths []string, err error) {
	if len(changes) == 0 {
		return nil, nil
	}
	edited, err := s.edited(ctx)
	for _, c := range changes {
		if info, err := project.lstat(c.path); edited[c.path] || c.to.mode == 0 && err == nil && !info.IsDir() {
			paths = append(paths, c.path)
		}
	}
	return paths, err
}

// stagePresent applies changes both to the index of s and to the tree of head. It
// returns the new tree.
func (s *scratch) stagePresent(ctx context.Context, head string, changes []change) (string, error) {
	tree, err := s.treeOf(ctx, head)
	if err != nil || len(changes) == 0 {
		return tree, err
	}
	aside := s.withIndex("aside")
	if _, err := aside.run(ctx, "", "read-tree", tree); err != nil {
		return "", err
	}
	if err := errors.Join(aside.stage(ctx, changes), s.stage(ctx, changes)); err != nil {
		return "", err
	}
	return aside.line(ctx, "", "write-tree", "--missing-ok")
}

func setOf(list []string) map[string]bool {
	set := make(map[string]bool, len(list))
	for _, item := range list {
		set[item] = true
	}
	return set
}

func removedPaths(changes []change) map[string]bool {
	removed := map[string]bool{}
	for _, c := range changes {
		removed[c.path] = c.to.mode == 0
	}
	return removed
}

// occupied reports whether adding a path would destroy an untracked file. Git itself
// would silently overwrite an ignored one, such as the user's .env.
func occupied(project folder, added change, removed map[string]bool) bool {
	for at := filepath.Dir(added.path); at != "."; at = filepath.Dir(at) {
		if info, err := project.lstat(at); err == nil && !info.IsDir() {
			return !removed[at]
		}
	}
	info, err := project.lstat(added.path)
	if err != nil || !info.IsDir() {
		return !absent(err)
	}
	found := false
	err = project.walk(added.path, func(name string, isDir bool) (bool, error) {
		found = found || !isDir && !removed[name]
		return !found, nil
	})
	return found || err != nil
}

// catchUp updates the files that still match tip after a merge. A box that worked in
// place on its own branch leaves such files, and they would look like edits that
// revert the user's side of the merge. Replacing them loses nothing, because tip has
// their contents.
func (p Private) catchUp(ctx context.Context, h *checkout, s *scratch, old index, tip, result string) error {
	changes, err := s.changes(ctx, tip, result)
	if err != nil {
		return err
	}
	inIndex, err := s.byPath(ctx, old)
	if err != nil {
		return err
	}
	project, err := openFolder(p.Project, nil)
	if err != nil {
		return err
	}
	defer project.close()
	var stale []change
	for _, c := range changes {
		asTip := c.from.mode == 0 && !occupied(project, c, nil) || c.from.mode != 0 && project.holds(c.path, c.from)
		switch {
		case !asTip || c.to.mode == modeGitlink || inIndex[c.path].flags&flagSkipWorktree != 0:
		case c.to.mode == 0:
			err = errors.Join(err, project.remove(c.path))
		case inIndex[c.path].mode != 0:
			stale = append(stale, c)
		}
	}
	if err != nil || len(stale) == 0 {
		return err
	}
	return p.checkOutUnfiltered(ctx, h, s, result, stale)
}
