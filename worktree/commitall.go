//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"box/worktree/standin"
)

// CommitAll commits a worktree's uncommitted work onto box/NAME as the user,
// leaving out nested repositories. The box sees the commit at the next Sync.
func (p Private) CommitAll(ctx context.Context, message string) error {
	if !p.Worktree {
		return errInPlace
	}
	if _, err := p.Collect(ctx); err != nil {
		return err
	}
	ctx, unlock, err := p.LockProject(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	return p.withHostStatus(ctx, func(h *checkout, s *scratch, old index, paths []string) error {
		if err := p.checkBoxIsAt(h.head()); err != nil {
			return err
		}
		// Leave out nested repositories and mount points. Unlike git add, update-index
		// then enters no nested repository.
		paths = slices.DeleteFunc(paths, func(path string) bool {
			return strings.HasSuffix(path, "/") || standin.At(p.Files()+"/"+path)
		})
		if len(paths) == 0 {
			return nil
		}
		if err := s.checkRules(paths); err != nil {
			return err
		}
		staged, err := s.line(ctx, "", "write-tree", "--missing-ok")
		if err != nil {
			return err
		}
		if err := s.bulk(ctx, strings.Join(paths, "\x00")+"\x00", "update-index", "-z", "--add", "--remove", "--replace", "--stdin"); err != nil {
			return err
		}
		tree, err := s.line(ctx, "", "write-tree", "--missing-ok")
		if err != nil {
			return err
		}
		commit, err := s.line(ctx, strings.TrimSpace(message)+"\n", "commit-tree", "-p", h.head(), tree)
		if err != nil {
			return err
		}
		if err := p.screenCommit(ctx, h, s, commit); err != nil {
			return err
		}
		if err := p.keepStaged(ctx, h, s, staged, tree); err != nil {
			return err
		}
		next, err := s.dir.readFile("index", maxTable)
		if err := errors.Join(err, h.publish(s)); err != nil {
			return err
		}
		return h.advance(ctx, old, next, commit, "commit: uncommitted work of "+p.Name)
	})
}

// keepStaged saves the staged tree in a commit under refs/box/NAME/staged, if it has a
// version of a file that is in neither HEAD nor the tree next. That commit stays off
// the branch, because the user has reviewed only the files on disk.
func (p Private) keepStaged(ctx context.Context, h *checkout, s *scratch, staged, next string) error {
	changes, err := s.changes(ctx, h.head(), staged)
	if err != nil || len(changes) == 0 {
		return err
	}
	later, err := s.changes(ctx, staged, next)
	if err != nil {
		return err
	}
	replaced := map[string]bool{}
	for _, c := range later {
		replaced[c.path] = c.from.mode != 0 && c.from.id != c.to.id
	}
	if !slices.ContainsFunc(changes, func(c change) bool { return replaced[c.path] }) {
		return nil
	}
	commit, err := s.line(ctx, "What was staged in "+p.Name+"\n", "commit-tree", "-p", h.head(), staged)
	if err != nil {
		return err
	}
	if err := h.publish(s); err != nil {
		return err
	}
	return h.setRef(ctx, p.namespace()+"/staged/"+commit[:shortID], commit, "box: keep")
}

// checkBoxIsAt fails if the worktree's files are based on a commit other than head.
func (p Private) checkBoxIsAt(head string) error {
	box, err := openFolder(p.gitDir(), nil)
	if absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer box.close()
	state, err := readBox(box)
	if err != nil {
		return err
	}
	if err := p.CheckFinished(); err != nil {
		return err
	}
	if at := state.refs.resolve("HEAD"); at != "" && at != head && at != p.loadSeeds()["."].Refs.resolve("HEAD") {
		return fmt.Errorf("the box is not on %s", short(p.branch()))
	}
	return nil
}

// withHostStatus runs git status on a worktree's files, against the host's HEAD and
// index for that worktree. It calls use with the paths that differ.
func (p Private) withHostStatus(ctx context.Context, use func(h *checkout, s *scratch, ix index, paths []string) error) error {
	h, err := p.openHost(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	s, err := p.filesScratch(ctx, h, p.Files())
	if err != nil {
		return err
	}
	defer s.close()
	ix, err := readIndex(h.own, s.format)
	if err != nil {
		return err
	}
	paths, err := s.status(ctx, ix, h.head())
	if err != nil {
		return err
	}
	return use(h, s, ix, paths)
}
