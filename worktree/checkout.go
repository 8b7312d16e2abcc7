//go:build linux

package worktree

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
)

// checkout is a repository on the host with its config and refs, read once.
type checkout struct {
	*repository
	p        Private
	settings config
	refs     refs
}

// openHost opens the host's side of the box: its worktree if it has one, or else the
// user's own checkout.
func (p Private) openHost(ctx context.Context) (*checkout, error) { return p.open(ctx, p.locate) }

// openProject opens the user's own checkout.
func (p Private) openProject(ctx context.Context) (*checkout, error) {
	return p.open(ctx, p.locateProject)
}

func (p Private) open(ctx context.Context, locate func(watch) (*repository, error)) (*checkout, error) {
	r, err := locate(nil)
	if err != nil {
		return nil, err
	} else if r == nil {
		return nil, ErrNoRepository
	}
	h, err := p.read(ctx, r)
	if err != nil {
		r.close()
	}
	return h, err
}

func (p Private) read(ctx context.Context, r *repository) (*checkout, error) {
	c, err := r.config()
	if err != nil {
		return nil, err
	}
	all, err := p.hostRefs(ctx, r, c)
	if err != nil {
		return nil, err
	}
	return &checkout{r, p, c, all}, nil
}

func (h *checkout) close() { h.repository.close() }

func (h *checkout) head() string { return h.refs.resolve("HEAD") }

// hostHead returns the HEAD commit of [Private.openHost]. Every command calls it, so
// it avoids reading all refs when the branch is a loose ref.
func (p Private) hostHead(ctx context.Context) (string, error) {
	r, err := p.locate(nil)
	if r == nil {
		return "", cmp.Or(err, ErrNoRepository)
	}
	defer r.close()
	c, err := r.config()
	if err != nil {
		return "", err
	}
	head, _ := r.own.readLine("HEAD")
	if branch, ok := strings.CutPrefix(head, symbolic); ok && isRefName(branch) && !c.reftable() {
		if id, _ := r.common.readLine(branch); isObjectID(id) {
			return id, nil
		}
	}
	all, err := p.hostRefs(ctx, r, c)
	if err != nil {
		return "", err
	}
	return all.resolve("HEAD"), nil
}

// partial reports whether the repository is a partial clone, which may lack objects.
func (h *checkout) partial() bool {
	return slices.ContainsFunc(h.settings, func(s setting) bool {
		return s.Key == "extensions.partialclone" || s.pattern() == "remote.*.promisor"
	})
}

// hostScratch returns a scratch that can read the host's objects, but none of the box's.
func (p Private) hostScratch(h *checkout, extra ...setting) (*scratch, error) {
	shallow, err := h.common.read("shallow", maxText)
	if err != nil {
		return nil, err
	}
	s, err := p.newScratch(append(baseConfig(h.settings.format()), extra...))
	if err != nil {
		return nil, err
	}
	err = p.borrowHost(s, h.repository)
	if err == nil && len(shallow) > 0 {
		err = s.dir.write("shallow", shallow)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// openObjects opens the project, with a hostScratch to read its objects in.
func (p Private) openObjects(ctx context.Context) (h *checkout, s *scratch, done func(), err error) {
	if h, err = p.openProject(ctx); err != nil {
		return nil, nil, nil, err
	}
	if s, err = p.hostScratch(h); err != nil {
		h.close()
		return nil, nil, nil, err
	}
	return h, s, func() {
		s.close()
		h.close()
	}, nil
}

// filesScratch returns a hostScratch whose work tree is workTree. It converts files as
// the user's git would, except that it runs no opaque filter.
func (p Private) filesScratch(ctx context.Context, h *checkout, workTree string) (*scratch, error) {
	filters := p.filters(ctx, h.repository)
	s, err := p.hostScratch(h, slices.Concat(filters.user.only(checkoutKeys...), h.settings.only(checkoutKeys...), filters.hostConfig(workTree != p.Project))...)
	if err != nil {
		return nil, err
	}
	s.workTree, s.env = workTree, h.identity(ctx).environment()
	sparse, _ := h.own.read("info/sparse-checkout", maxText)
	err = errors.Join(filters.writeAttributes(s), s.dir.write("info/exclude", p.Excludes()))
	if sparse != nil {
		err = errors.Join(err, s.dir.write("info/sparse-checkout", sparse))
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}
