//go:build linux

package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
)

// Taken reports whether the project already uses the box's name. See [Private.TakenBy].
func (p Private) Taken() bool { return p.TakenBy() != "" }

// TakenBy returns a ref or worktree of the project that already uses the box's name,
// or "". It looks at box/NAME, the refs below it, and those below refs/box/NAME.
func (p Private) TakenBy() string {
	h, err := p.openProject(context.Background())
	if err != nil {
		return ""
	}
	defer h.close()
	if h.refs[p.branch()] != "" {
		return p.branch()
	}
	for _, name := range slices.Sorted(maps.Keys(h.refs)) {
		if within(name, p.branch()) || within(name, p.namespace()) {
			return name
		}
	}
	if h.common.has(p.registration()) {
		return p.registration()
	}
	return ""
}

// CheckWorktree reports what would keep AddWorktree from working, and creates nothing.
func (p Private) CheckWorktree(ctx context.Context, from string) error {
	h, err := p.openProject(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	_, err = p.startingPoint(ctx, h, from)
	return err
}

func (p Private) startingPoint(ctx context.Context, h *checkout, from string) (string, error) {
	switch {
	case h.refs["refs/heads/box"] != "":
		return "", ErrBranchNamedBox
	case p.Name != "" && (h.refs[p.branch()] != "" || h.refs.inTheWay(p.branch()) != "" || h.common.has(p.registration())):
		return "", fmt.Errorf("the branch %s %w", short(p.branch()), ErrBranchTaken)
	case from != "":
		return p.resolveRevision(ctx, h, from)
	case h.head() == "":
		return "", ErrUnborn
	case h.midOperation():
		return "", ErrMidOperation
	}
	return h.head(), nil
}

func (p Private) resolveRevision(ctx context.Context, h *checkout, from string) (string, error) {
	s, err := p.hostScratch(h)
	if err != nil {
		return "", err
	}
	defer s.close()
	if err := writeRefs(s.dir, nil, h.refs); err != nil {
		return "", err
	}
	if fetched, _ := h.own.read("FETCH_HEAD", maxText); fetched != nil {
		_ = s.dir.write("FETCH_HEAD", fetched) // on failure, FETCH_HEAD is just an unknown name
	}
	// Like git switch, fall back on the branch of that name on origin.
	for _, name := range []string{from, "refs/remotes/origin/" + from} {
		if id, err := s.line(ctx, "", "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}"); err == nil && isObjectID(id) {
			return id, nil
		}
	}
	return "", cmp.Or(ctx.Err(), fmt.Errorf("%q %w", from, ErrUnknownRef))
}

// AddWorktree makes Files a linked worktree of the project, on the new branch
// box/NAME. The branch starts at from, or at HEAD if from is "". A failure leaves
// nothing behind.
//
// It writes the worktree's registration (.git/worktrees/box-NAME, see
// gitrepository-layout(5)) itself, because git worktree add would run the project's
// filters and hooks.
func (p Private) AddWorktree(ctx context.Context, from string) error {
	return p.addWorktree(ctx, from, false)
}

// Unmade reports whether the box should have a worktree, but AddWorktree was interrupted.
func (p Private) Unmade() bool {
	_, noFiles := os.Lstat(p.Files())
	_, neverRan := os.Lstat(p.gitDir())
	return p.Worktree && absent(noFiles) && absent(neverRan)
}

// FinishWorktree completes the worktree of a box that is [Private.Unmade]. Unlike
// AddWorktree, it accepts a branch that already exists.
func (p Private) FinishWorktree(ctx context.Context, from string) error {
	return p.addWorktree(ctx, from, true)
}

func (p Private) addWorktree(ctx context.Context, from string, again bool) (err error) {
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return err
	}
	held, unlock, err := p.lockToShare(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	var commit string
	var claimed bool
	err = p.changeProject(ctx, func(h *checkout) (err error) {
		commit = h.refs[p.branch()]
		if claimed = again && commit != ""; !claimed {
			commit, err = p.claimBranch(ctx, h, from)
		}
		return err
	})
	if err != nil {
		return err
	}
	if err = p.checkOutWorktree(ctx, commit, held.File()); err == nil || claimed {
		return err
	}
	// Delete the new branch only if its commits are on another ref. It may be their
	// last ref, if another box was removed in the meantime.
	ctx = context.WithoutCancel(ctx)
	return errors.Join(err, p.changeProject(ctx, func(h *checkout) error {
		_, err := p.discardRefs(ctx, h)
		return err
	}))
}

// changeProject locks the project, reads its current state and calls change. The
// caller must hold the box's lock.
func (p Private) changeProject(ctx context.Context, change func(*checkout) error) error {
	_, unlock, err := p.lockRepository(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	h, err := p.openProject(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	return change(h)
}

// claimBranch reserves the box's name by creating box/NAME, and returns the branch's commit.
func (p Private) claimBranch(ctx context.Context, h *checkout, from string) (string, error) {
	commit, err := p.startingPoint(ctx, h, from)
	if err != nil {
		return "", err
	}
	err = h.setRef(ctx, p.branch(), commit, "branch: Created from "+cmp.Or(printable(from), "HEAD"))
	if errors.Is(err, errMoved) {
		err = fmt.Errorf("the branch %s %w", short(p.branch()), ErrBranchTaken)
	}
	return commit, err
}

// checkOutWorktree checks out commit and registers the worktree. It doesn't take the
// project's lock, because it can take minutes and writes only what belongs to this
// box.
func (p Private) checkOutWorktree(ctx context.Context, commit string, held *os.File) (err error) {
	h, err := p.openProject(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	// Check out under a temporary name, so that a partial checkout is never mistaken
	// for the box's work.
	draft := p.Files() + ".new"
	undo := func() error { return errors.Join(p.unregister(h.repository), os.RemoveAll(draft)) }
	defer func() {
		if err != nil {
			err = errors.Join(err, undo())
		}
	}()
	if err := errors.Join(undo(), os.Mkdir(draft, 0o750)); err != nil {
		return err
	}
	s, err := p.filesScratch(ctx, h, draft)
	if err != nil {
		return err
	}
	defer s.close()
	if err := s.checkOut(ctx, []*os.File{held}, "--reset", commit); err != nil {
		return err
	}
	if err := p.register(ctx, h, s); err != nil {
		return err
	}
	return os.Rename(draft, p.Files())
}
