//go:build linux

package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
)

// putBack undoes a complete or partial checkOut from the tree from to the commit
// result. A file that matches neither side has been edited since, and is left alone.
func (p Private) putBack(ctx context.Context, s *scratch, old index, from, result string) error {
	forward, err := s.changes(ctx, from, result)
	if err != nil {
		return err
	}
	inIndex, err := s.byPath(ctx, old)
	if err != nil {
		return err
	}
	forward = slices.DeleteFunc(forward, func(c change) bool { return inIndex[c.path].flags&flagSkipWorktree != 0 })
	backward := make([]change, len(forward))
	for i, c := range forward {
		backward[i] = change{c.path, c.to, c.from}
	}
	project, err := openFolder(p.Project, nil)
	if err != nil {
		return err
	}
	defer project.close()
	_, notMerged, err := s.compareFiles(ctx, project, "merged-index", forward)
	if err != nil {
		return err
	}
	before, changed, err := s.compareFiles(ctx, project, "before-index", backward)
	if err != nil {
		return err
	}
	// Remove files before restoring any, which makes room on a full disk.
	var restore []string
	for _, c := range forward {
		info, missing := project.lstat(c.path)
		switch {
		case !changed[c.path] && (c.to.mode != modeGitlink || c.from.mode != 0):
			continue
		case missing != nil:
		case info.IsDir():
			_ = project.remove(c.path) // succeeds only for an empty folder, such as a new submodule's
		case notMerged[c.path] && !p.halfWritten(ctx, project, c):
			continue
		default:
			err = errors.Join(err, project.remove(c.path))
		}
		if c.from.mode != 0 {
			restore = append(restore, c.path)
		} else {
			project.removeEmptyAbove(c.path)
		}
	}
	if len(restore) > 0 {
		// Without --force, git overwrites nothing that has appeared meanwhile.
		err = errors.Join(err, before.bulk(ctx, strings.Join(restore, "\x00"), "checkout-index", "-z", "--stdin"))
	}
	return err
}

// compareFiles stages changes in a new index, and returns a scratch with that
// index and the paths whose files differ from it.
func (s *scratch) compareFiles(ctx context.Context, project folder, indexName string, changes []change) (*scratch, map[string]bool, error) {
	aside := s.withIndex(indexName)
	if err := aside.stage(ctx, changes); err != nil {
		return nil, nil, err
	}
	paths, err := aside.unlike(ctx, project, changes)
	return aside, setOf(paths), err
}

// halfWritten reports whether a file holds only the beginning of its new contents in
// c. A full disk or a killed git leaves such a file.
func (p Private) halfWritten(ctx context.Context, project folder, c change) bool {
	data, err := project.read(c.path, maxTable)
	if err != nil || c.to.mode == 0 {
		return false
	}
	isStart := false
	_ = p.Blobs(ctx, []string{c.to.id}, func(_ string, _ int64, blob io.Reader) error {
		start, err := io.ReadAll(io.LimitReader(blob, int64(len(data))))
		isStart = bytes.Equal(start, data)
		return err
	})
	return isStart
}

func (f folder) removeEmptyAbove(name string) {
	for at := filepath.Dir(name); at != "."; at = filepath.Dir(at) {
		if info, err := f.lstat(at); !absent(err) && (err != nil || !info.IsDir() || f.remove(at) != nil) {
			return
		}
	}
}

// switchTo moves the project's files, index and branch from the tree from to the
// commit result. On failure it leaves all three as they were.
func (p Private) switchTo(ctx context.Context, h *checkout, s *scratch, old index, from, result string) error {
	lock, err := h.lockIndex(old)
	if err != nil {
		return err
	}
	defer lock.release()
	// From here on, the index's lock keeps out most git commands. Check that none
	// changed HEAD before it was taken.
	now, err := p.hostRefs(ctx, h.repository, h.settings)
	switch {
	case err != nil:
		return err
	case now["HEAD"] != h.refs["HEAD"] || now.resolve("HEAD") != h.head():
		return fmt.Errorf("HEAD %w", errMoved)
	case h.midOperation():
		return ErrMidOperation
	}
	// Stopping halfway would leave the files between two commits.
	ctx = context.WithoutCancel(ctx)
	held, _ := p.heldLocks(ctx)
	if err = s.checkOut(ctx, held, "-m", from, result); err == nil {
		next, unread := s.dir.readFile("index", maxTable)
		if err = errors.Join(unread, h.publish(s)); err == nil {
			err = h.advanceLocked(ctx, lock, old, next, result, "merge "+short(p.branch()))
		}
	}
	if err == nil {
		return nil
	}
	if stuck := p.putBack(ctx, s, old, from, result); stuck != nil {
		return fmt.Errorf("%v; some files are left as the merge has them: %w", err, stuck)
	}
	return err
}
