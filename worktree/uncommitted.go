//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"box/worktree/standin"
)

// statusDeadline is short because a FIFO named .gitignore blocks git forever.
const statusDeadline = 8 * time.Second

var errInPlace = errors.New("the box has no worktree")

// Uncommitted counts a worktree's changed and untracked files, and its nested
// repositories. It returns an error whenever it can't tell.
func (p Private) Uncommitted(ctx context.Context) (int, error) {
	if !p.Worktree {
		return 0, errInPlace
	}
	files, err := openFolder(p.Files(), nil)
	if absent(err) {
		return 0, nil
	} else if err != nil {
		return 0, err
	}
	defer files.close()
	total, counted := 0, false
	err = p.eachRepository(func(name string, box folder, host *repository, last seed) error {
		if name == "." && (!box.has("HEAD") || halfSeeded(box, last)) {
			return nil
		}
		n, err := p.uncommittedIn(ctx, files, name, box, host)
		total, counted = total+n, counted || name == "."
		return err
	})
	if err == nil && !counted {
		// The box never ran, or deleted its .git.
		err = p.withHostStatus(ctx, func(_ *checkout, _ *scratch, _ index, paths []string) error {
			total += len(paths)
			return nil
		})
	}
	if err != nil {
		return 0, fmt.Errorf("look for uncommitted work: %w", err)
	}
	return total, nil
}

// halfSeeded reports whether the first Sync was killed before it set HEAD. Against
// that HEAD, every file would look new.
func halfSeeded(box folder, last seed) bool {
	head, _ := box.readLine("HEAD")
	return last.Refs == nil && head == firstHead
}

func (p Private) uncommittedIn(ctx context.Context, files folder, name string, box folder, host *repository) (int, error) {
	state, stateErr := readBox(box)
	c, configErr := box.readConfig("config")
	ix, indexErr := readIndex(box, c.format())
	if err := errors.Join(stateErr, configErr, indexErr); err != nil {
		return 0, err
	}
	if name != "." {
		if files = files.sub(p.modulePath(name, c)); files.prefix == "." || !files.has(".git") {
			return 0, nil
		}
	}
	filters := p.filters(ctx, host)
	s, err := p.boxScratch(slices.Concat(baseConfig(c.format()), filters.user.only(checkoutKeys...), c.only(checkoutKeys...), filters.hostConfig(false)), box, host)
	if err != nil {
		return 0, err
	}
	defer s.close()
	if info, err := files.lstat("."); err != nil || !info.IsDir() {
		return 0, fmt.Errorf("%q is not a folder", files.path("."))
	}
	s.workTree = files.path(".")
	if err := errors.Join(filters.writeAttributes(s), s.dir.write("info/exclude", p.Excludes())); err != nil {
		return 0, err
	}
	paths, err := s.status(ctx, ix, state.refs.resolve("HEAD"))
	for _, path := range ix.gitlinks() {
		// A submodule's work is counted separately. Any other content at a gitlink
		// counts as uncommitted.
		pointer, _ := files.readLine(path + "/.git")
		if entries, _ := files.list(path); len(entries) > 0 && !strings.Contains(pointer, unfollowedTarget+"/modules/") && !standin.Only(files.path(path)) {
			paths = append(paths, path)
		}
	}
	return len(unique(paths)), err
}

// modulePath returns where in the project a box's submodule is checked out, or ".".
func (p Private) modulePath(name string, c config) string {
	path := c.get("core.worktree")
	if !filepath.IsAbs(path) && p.Worktree {
		path = filepath.Join(unfollowedTarget, name, path)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(p.dotGit(), name, path)
	}
	if rel, err := filepath.Rel(p.Project, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return "."
}

// status lists the paths that differ from head, with ix as the index. A nested
// repository ends in a slash.
func (s *scratch) status(ctx context.Context, ix index, head string) ([]string, error) {
	err := ix.copyTo(s.dir)
	if head != "" {
		err = errors.Join(err, s.dir.write("HEAD", []byte(head+"\n")))
	}
	if err := errors.Join(err, s.checkRules([]string{"."})); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, statusDeadline)
	defer cancel()
	if err := s.distrust(ctx, ix); err != nil {
		return nil, err
	}
	// Ignore submodules, because git would enter them and obey their own config.
	out, err := s.run(ctx, "", "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")
	var paths []string
	for _, entry := range fields(out) {
		// A stand-in for a mount point is not work, but a staged change at its path is.
		path, staged := entry[min(len(entry), len("XY ")):], strings.IndexAny(entry, " ?") != 0
		if staged || !standin.At(filepath.Join(s.workTree, path)) {
			paths = append(paths, path)
		}
	}
	return unique(paths), err
}

// distrust clears the assume-unchanged bits, and the skip-worktree bits of files that
// exist, so that git status checks those files.
func (s *scratch) distrust(ctx context.Context, ix index) error {
	const assumeUnchanged = 0x8000
	var assumed, skipped []string
	for _, e := range ix.entries {
		if e.flags&assumeUnchanged != 0 {
			assumed = append(assumed, string(e.path))
		}
		if e.flags&flagSkipWorktree != 0 {
			if info, err := os.Lstat(filepath.Join(s.workTree, string(e.path))); err == nil && !info.IsDir() {
				skipped = append(skipped, string(e.path))
			}
		}
	}
	return errors.Join(s.setFlag(ctx, "--no-assume-unchanged", assumed), s.setFlag(ctx, "--no-skip-worktree", skipped))
}
