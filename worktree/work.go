//go:build linux

package worktree

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"box/worktree/internal/gitdir"
)

// Work is what a box holds that the host's repository lacks.
type Work struct {
	Commits int
	// Files counts uncommitted changes: in a worktree, in the copies of hook folders,
	// and those that exist only in the index.
	Files int
	// Operation is the git command that the box is in the middle of, such as "rebase".
	Operation string
	// Worktree is the path, inside the box, of a worktree that the box's git added.
	// Unknown is then set too.
	Worktree string
	// Unknown is the path on the host of something in a git directory that may be work.
	Unknown string
}

// Work compares the box with the host's repository as it is now. If the result is zero
// and there is no error, deleting the box loses nothing. Hold [Private.LockProject]
// while acting on the result.
func (p Private) Work(ctx context.Context) (Work, error) {
	w, err := p.gitWork(ctx)
	if err == nil && p.Worktree {
		var files int
		files, err = p.Uncommitted(ctx)
		w.Files = max(w.Files, files)
		err = errors.Join(err, w.inspectRegistration(p))
	}
	for _, e := range p.HookEdits(ctx) {
		if !e.Committed {
			w.Files, err = w.Files+1, errors.Join(err, e.Err)
		}
	}
	return w, err
}

// gitWork is the part of Work that is in the box's git directory.
func (p Private) gitWork(ctx context.Context) (w Work, err error) {
	err = p.eachRepository(func(name string, box folder, host *repository, last seed) error {
		last, _, err := p.verify(ctx, name, box, host, last)
		if err != nil {
			return err
		}
		state, err := readBox(box)
		if err != nil {
			return err
		}
		return errors.Join(w.inspect(box, "modules"), w.count(ctx, p, name, box, state, host, last), p.checkPayloads(ctx, box, host))
	})
	return w, err
}

// count adds one repository's commits to w or, if it has none, its staged files. last
// must come from [Private.verify].
func (w *Work) count(ctx context.Context, p Private, module string, box folder, state boxState, host *repository, last seed) error {
	n, err := p.countCommits(ctx, box, state, host, last)
	if w.Commits += n; n > 0 || err != nil {
		return err
	}
	n, err = p.countStaged(ctx, module, box, host, last)
	w.Files += n
	return err
}

// inspect records in w any unfinished operation or unknown file in a git directory. It
// ignores the entries named in skip.
func (w *Work) inspect(dir folder, skip ...string) error {
	return dir.walk(".", func(name string, isDir bool) (bool, error) {
		name = filepath.Clean(name)
		kind, operation := gitdir.KindOf(name), gitdir.Operation(name)
		switch {
		case operation != "":
			w.Operation = cmp.Or(w.Operation, operation)
		case kind == gitdir.Mixed && isDir:
			return true, nil
		case kind != gitdir.Routine && !slices.Contains(skip, name):
			w.Unknown = cmp.Or(w.Unknown, printable(dir.path(name)))
			if pointer, _ := dir.readLine(name + "/gitdir"); filepath.Dir(name) == "worktrees" && pointer != "" {
				w.Worktree = cmp.Or(w.Worktree, printable(filepath.Dir(pointer)))
			}
		}
		return false, nil
	})
}

// inspectRegistration looks for work that the user's own git has left in
// .git/worktrees/box-NAME, which is deleted with the box.
func (w *Work) inspectRegistration(p Private) error {
	r, _ := p.locate(nil)
	if r == nil {
		return nil
	}
	defer r.close()
	var found Work
	err := found.inspect(r.own)
	if found.Operation != "" {
		found.Unknown = r.own.path(".")
	}
	w.Unknown = cmp.Or(w.Unknown, found.Unknown)
	return err
}

// countStaged counts the files whose staged content is neither on disk nor in the host's repository.
func (p Private) countStaged(ctx context.Context, module string, box folder, host *repository, last seed) (int, error) {
	if !hasObjects(box) {
		return 0, nil
	}
	c, err := box.readConfig("config")
	if err != nil {
		return 0, err
	}
	ix, err := readIndex(box, c.format())
	if ix = ix.unskipped(p.loadConcealment().Skipped[module]); err != nil || ix.staged == last.Staged {
		return 0, err
	}
	var base index
	if module == "." {
		base, _ = p.savedBase(c.format(), last)
	}
	ids, err := p.ownCopies(ctx, box, c.format(), p.stagedAlone(module, c, ix, base))
	if err == nil && host != nil && len(ids) > 0 {
		ids, err = p.missingOnHost(ctx, host, ids)
	}
	return len(ids), err
}

func (p Private) missingOnHost(ctx context.Context, host *repository, ids []string) ([]string, error) {
	h, err := p.read(ctx, host)
	if err != nil {
		return nil, err
	}
	s, err := p.hostScratch(h)
	if err != nil {
		return nil, err
	}
	defer s.close()
	return s.missing(ctx, ids)
}

// stagedAlone lists the blobs in ix that are not in base, and are not known to match
// their files on disk.
func (p Private) stagedAlone(module string, c config, ix, base index) (ids []string) {
	agreed := map[string]bool{}
	for _, e := range base.entries {
		agreed[string(e.id)] = true
	}
	onDisk := func(string, []byte) bool { return false }
	if root, err := openFolder(p.Files(), nil); err == nil {
		defer root.close()
		files := root
		if module != "." {
			files = root.sub(p.modulePath(module, c))
		}
		onDisk = func(path string, id []byte) bool {
			data, err := files.read(path, maxTable)
			return err == nil && slices.Equal(c.format().sum(frame("blob", data)), id)
		}
	}
	for _, e := range ix.entries {
		if e.flags&flagIntentToAdd == 0 && !agreed[string(e.id)] && !onDisk(string(e.path), e.id) {
			ids = append(ids, e.staged().id)
		}
	}
	return ids
}

// HasStored reports whether the box has committed, stashed or staged anything, in any of its repositories.
func (p Private) HasStored() (stored bool) {
	err := p.eachRepository(func(_ string, box folder, _ *repository, _ seed) error {
		stored = stored || hasObjects(box)
		return nil
	})
	return stored || err != nil
}
