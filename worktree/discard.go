//go:build linux

package worktree

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
)

// Discard removes the box from the project's repository. It deletes the worktree's
// registration, the pins, and those of the box's branches that have no commits of
// their own. It returns the refs that it kept. It is safe to repeat. The caller
// deletes Dir.
func (p Private) Discard(ctx context.Context) (kept []string, err error) {
	ctx, unlock, err := p.LockProject(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	r, _ := p.locateProject(nil)
	if r == nil {
		return nil, nil // the project was moved or deleted
	}
	defer r.close()
	h, err := p.read(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := p.keepDetachedHead(ctx, h); err != nil {
		return nil, err
	}
	if err := p.unregister(r); err != nil {
		return nil, err
	}
	if kept, err = p.discardRefs(ctx, h); err != nil {
		return nil, err
	}
	err = h.setRef(ctx, p.pinRef(), "", "")
	names, _ := modules(r.own)
	for _, name := range names {
		if module := r.module(name); module != nil && name != "." {
			if h, unreadable := p.read(ctx, module); unreadable == nil {
				err = errors.Join(err, h.setRef(ctx, p.pinRef(), "", ""))
			}
		}
	}
	// Drop the caches, so that the next Sync pins again if the box is used after this.
	return kept, errors.Join(err, os.RemoveAll(p.layoutFile()), os.RemoveAll(p.treesFolder()))
}

// keepDetachedHead saves the worktree's HEAD under refs/box/NAME if the user has
// detached it, because that HEAD is about to be deleted.
func (p Private) keepDetachedHead(ctx context.Context, project *checkout) error {
	h, err := p.openHost(ctx)
	if err != nil {
		return nil //nolint:nilerr // Then there is no HEAD to lose.
	}
	defer h.close()
	if id := h.refs["HEAD"]; p.Worktree && isObjectID(id) {
		return project.setRef(ctx, p.namespace()+"/"+commitPrefix+id[:shortID], id, "box: keep")
	}
	return nil
}

// discardRefs deletes those of the box's refs whose commits are also on other refs.
// The caller must hold the project's lock. Otherwise two boxes could each delete their
// branch, relying on the other's.
func (p Private) discardRefs(ctx context.Context, h *checkout) (kept []string, err error) {
	candidates := maps.Clone(h.refs)
	maps.DeleteFunc(candidates, func(name, _ string) bool {
		return name != p.branch() && !within(name, p.namespace()) || name == p.pinRef()
	})
	needed, err := p.needed(ctx, h, candidates.tips())
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(candidates)) {
		id := candidates[name]
		if slices.Contains(needed, id) || !isObjectID(id) || within(name, p.namespace()+"/tags") || h.checkedOut(name) {
			kept = append(kept, short(name))
		} else if err := h.setRef(ctx, name, "", ""); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// needed returns the tips that no other branch or tag reaches. A detached HEAD doesn't
// count. The branch of another existing box counts only for commits that this box did
// not make, because the other box can rewrite its branch.
func (p Private) needed(ctx context.Context, h *checkout, tips []string) ([]string, error) {
	var lasting, ofBoxes []string
	for name, id := range h.refs.shared() {
		box, isBox := strings.CutPrefix(name, "refs/heads/box/")
		switch {
		case name == "HEAD" || name == p.branch() || !isObjectID(id):
		case isBox && (h.refs["refs/box/"+box+"/pin"] != "" || h.common.has("worktrees/box-"+box)):
			ofBoxes = append(ofBoxes, id)
		default:
			lasting = append(lasting, id)
		}
	}
	if tips = without(tips, lasting); len(tips) == 0 {
		return nil, nil
	}
	s, err := p.hostScratch(h)
	if err != nil {
		return nil, err
	}
	defer s.close()
	unkept, err := s.between(ctx, tips, lasting)
	if tips = among(tips, unkept); err != nil || len(tips) == 0 || len(ofBoxes) == 0 {
		return tips, err
	}
	needed, err := s.between(ctx, tips, slices.Concat(lasting, ofBoxes))
	return append(among(tips, needed), p.madeHere(ctx, s.format, tips)...), err
}

// madeHere returns the commits among ids that the box made. If it can't tell, it
// returns them all.
func (p Private) madeHere(ctx context.Context, format objectFormat, ids []string) []string {
	box, err := openFolder(p.gitDir(), nil)
	if absent(err) {
		return nil
	} else if err != nil {
		return ids
	}
	defer box.close()
	own, err := p.ownCopies(ctx, box, format, ids)
	if err != nil {
		return ids
	}
	return own
}

// checkedOut reports whether any of the user's checkouts is on the branch.
func (h *checkout) checkedOut(branch string) bool {
	heads := []string{"HEAD"}
	worktrees, _ := h.common.list("worktrees")
	for _, entry := range worktrees {
		heads = append(heads, "worktrees/"+entry.Name()+"/HEAD")
	}
	return h.refs.branch() == branch || slices.ContainsFunc(heads, func(name string) bool {
		head, _ := h.common.readLine(name)
		return head == symbolic+branch
	})
}
