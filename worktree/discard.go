//go:build linux

package worktree

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"
)

// Discard takes the box out of the project: its worktree's registration, its
// pins, and those of its branches that have no commits of their own. It returns
// the refs that it kept. It can be repeated, and leaves Dir to the caller.
func (p Private) Discard(ctx context.Context) (kept []string, err error) {
	ctx, unlock, err := p.LockProject(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	r, _ := p.locateProject(nil)
	if r == nil {
		return nil, nil // moved or deleted
	}
	defer r.close()
	h, err := p.read(ctx, r)
	if err != nil {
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
	// If the box outlives this, its next Sync must pin again.
	return kept, errors.Join(err, os.RemoveAll(p.layoutFile()), os.RemoveAll(p.treesFolder()))
}

func (p Private) discardRefs(ctx context.Context, h *checkout) (kept []string, err error) {
	candidates, others := refs{}, h.refs.shared()
	for name, id := range h.refs {
		if name == p.branch() || within(name, p.namespace()) && name != p.pinRef() {
			candidates[name] = id
			delete(others, name)
		}
	}
	var own []string
	if len(without(candidates.tips(), others.tips())) > 0 {
		s, err := p.hostScratch(h)
		if err != nil {
			return nil, err
		}
		defer s.close()
		if own, err = s.between(ctx, candidates.tips(), others.tips()); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(candidates)) {
		id := candidates[name]
		if slices.Contains(own, id) || !isObjectID(id) || within(name, p.namespace()+"/tags") || h.checkedOut(name) {
			kept = append(kept, short(name))
		} else if err := h.setRef(ctx, name, "", ""); err != nil {
			return nil, err
		}
	}
	return kept, nil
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
