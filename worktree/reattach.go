//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
)

// ErrDetached means that the project's repository doesn't know the box's worktree.
var ErrDetached = errors.New("the project no longer has the box's worktree")

// Reattach connects the box to the project again, after [Private.Discard] or after the
// project was replaced by a new clone. The next Collect then brings back whatever the
// project lacks. Name may have changed. No process may be running in the box.
func (p Private) Reattach(ctx context.Context) error {
	ctx, unlock, err := p.LockProject(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	if err := errors.Join(p.collectAgain(), os.RemoveAll(p.layoutFile())); err != nil {
		return err
	}
	h, err := p.openProject(ctx)
	if errors.Is(err, ErrNoRepository) && !p.Worktree {
		return nil
	} else if err != nil {
		return err
	}
	defer h.close()
	box, err := openFolder(p.gitDir(), nil)
	if absent(err) {
		return nil // the box never ran
	} else if err != nil {
		return err
	}
	defer box.close()
	seeds := p.loadSeeds()
	if p.Worktree && !p.isRegistered(h.repository) {
		return p.registerAgain(ctx, h, box, seeds)
	}
	if seeds["."], _, err = p.verify(ctx, ".", box, h.repository, seeds["."]); err != nil {
		return err
	}
	return saveJSON(p.seedsFile(), seeds)
}

// Detached reports whether the project's repository has lost the box's pin, its
// worktree or its worktree's branch. That is so after a new clone, for example.
func (p Private) Detached(ctx context.Context) bool {
	h, err := p.openHost(ctx)
	if err != nil {
		return errors.Is(err, ErrDetached)
	}
	defer h.close()
	return (h.refs[p.pinRef()] == "" || p.Worktree && h.refs[p.branch()] == "") && p.loadPins()["."].Commit != ""
}

// CanReattach reports whether the box's name is free in the project's refs. removedAs
// is the name that the box had before. Refs that it left under that name are its own,
// and don't count.
func (p Private) CanReattach(ctx context.Context, removedAs string) bool {
	if p.Name != removedAs {
		return !p.Taken()
	}
	h, err := p.openProject(ctx)
	if err != nil {
		return true
	}
	defer h.close()
	return !p.Worktree || p.branchIsOurs(h, p.loadSeeds()["."].Refs.resolve("HEAD"))
}

// branchIsOurs reports whether box/NAME is free, or still where the box left it.
func (p Private) branchIsOurs(h *checkout, agreed string) bool {
	tip := h.refs[p.branch()]
	return (tip == "" || tip == agreed) && !h.checkedOut(p.branch()) && h.refs.inTheWay(p.branch()) == "" && !h.common.has(p.registration())
}

// registerAgain registers the worktree at the commit that host and box last agreed on.
// It doesn't recreate a missing branch. Collect does, after checking the commits.
func (p Private) registerAgain(ctx context.Context, h *checkout, box folder, seeds map[string]seed) error {
	last := seeds["."]
	agreed := last.Refs.resolve("HEAD")
	if !p.branchIsOurs(h, agreed) {
		return fmt.Errorf("the branch %s %w", short(p.branch()), ErrBranchTaken)
	}
	s, err := p.boxScratch(baseConfig(h.settings.format()), box, h.repository)
	if err != nil {
		return err
	}
	defer s.close()
	if _, err := s.run(ctx, revisions([]string{agreed}, nil), "rev-list", "--count", "--stdin"); err != nil || agreed == "" {
		return errors.Join(errors.New("the project lacks the history that the box builds on"), ctx.Err())
	}
	if _, err := s.run(ctx, "", "read-tree", agreed); err != nil {
		return err
	}
	ix, err := readIndex(s.dir, s.format)
	if err != nil {
		return err
	}
	if err := p.renameBranch(box, last.Refs.branch()); err != nil {
		return err
	}
	s.workTree = p.Files()
	if err := p.register(ctx, h, s); err != nil {
		return err
	}
	if last.Refs["HEAD"], last.Refs[p.branch()] = symbolic+p.branch(), agreed; h.refs[p.branch()] == "" {
		delete(last.Refs, p.branch())
	}
	if last, _, err = p.verify(ctx, ".", box, h.repository, last); err != nil {
		return err
	}
	last.Staged, last.Ledger = ix.staged, ledger{}
	seeds["."] = last
	if err := errors.Join(p.saveBase(ix), saveJSON(p.seedsFile(), seeds)); err != nil {
		return err
	}
	// The seed has been verified without the old pin. Forget that pin, or verify would
	// see it as lost and distrust the seed again.
	pins := p.loadPins()
	if h.refs[p.pinRef()] == "" {
		delete(pins, ".")
	}
	return saveJSON(p.pinsFile(), pins)
}

// renameBranch moves a box that is on the branch old to box/NAME.
func (p Private) renameBranch(box folder, old string) error {
	state, err := readBox(box)
	if err != nil || old == "" || state.refs.branch() != old || state.refs[old] == "" {
		return err
	}
	next := maps.Clone(state.refs)
	delete(next, old)
	next["HEAD"], next[p.branch()] = symbolic+p.branch(), state.refs[old]
	return writeRefs(box, state.refs, next)
}

// DropIgnored deletes the files in a worktree that git ignores, such as installed packages.
func (p Private) DropIgnored(ctx context.Context) error {
	if !p.Worktree {
		return errInPlace
	}
	box, err := openFolder(p.gitDir(), nil)
	if err != nil {
		return err
	}
	defer box.close()
	format := p.loadSeeds()["."].Config.format()
	ix, err := readIndex(box, format)
	if err != nil {
		return err
	}
	s, err := p.newScratch(baseConfig(format))
	if err != nil {
		return err
	}
	defer s.close()
	s.workTree = p.Files()
	if err := errors.Join(ix.copyTo(s.dir), s.dir.write("info/exclude", p.Excludes()), s.checkRules([]string{"."})); err != nil {
		return err
	}
	return s.bulk(ctx, "", "clean", "--force", "-d", "-X", "--quiet")
}
