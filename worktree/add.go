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

// Taken reports whether the project has box/NAME, or refs below refs/box/NAME.
func (p Private) Taken() bool { return p.TakenBy() != "" }

// TakenBy names a ref or worktree that keeps a new box from having the name, or returns "".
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
		_ = s.dir.write("FETCH_HEAD", fetched) // else the name is unknown
	}
	// Like git switch, take a teammate's branch from the remote.
	for _, name := range []string{from, "refs/remotes/origin/" + from} {
		if id, err := s.line(ctx, "", "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}"); err == nil && isObjectID(id) {
			return id, nil
		}
	}
	return "", cmp.Or(ctx.Err(), fmt.Errorf("%q %w", from, ErrUnknownRef))
}

// AddWorktree makes Files a worktree of the project, on the new branch box/NAME
// at from, or at HEAD if that is "". On failure it leaves nothing.
//
// It writes the registration of gitrepository-layout(5) itself, because git
// worktree add would run the project's filters and hooks.
func (p Private) AddWorktree(ctx context.Context, from string) error {
	return p.addWorktree(ctx, from, false)
}

// Unmade reports whether the box was to have a worktree, but AddWorktree was cut short.
func (p Private) Unmade() bool {
	_, noFiles := os.Lstat(p.Files())
	_, neverRan := os.Lstat(p.gitDir())
	return p.Worktree && absent(noFiles) && absent(neverRan)
}

// FinishWorktree is AddWorktree for a box that is [Private.Unmade], whose branch may exist.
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
	// The branch may have become the last to hold its commits, if another box was removed meanwhile.
	ctx = context.WithoutCancel(ctx)
	return errors.Join(err, p.changeProject(ctx, func(h *checkout) error {
		_, err := p.discardRefs(ctx, h)
		return err
	}))
}

// changeProject calls change with the project as it is under its lock. The caller holds the box's.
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

// claimBranch makes box/NAME, which is the claim on the name, and returns its commit.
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

// checkOutWorktree goes without the project's lock, since it can take minutes
// and writes only what belongs to this box.
func (p Private) checkOutWorktree(ctx context.Context, commit string, held *os.File) (err error) {
	h, err := p.openProject(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	// The files get their name last, so that half a checkout never passes for work.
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
