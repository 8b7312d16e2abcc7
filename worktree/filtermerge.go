//go:build linux

package worktree

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"box/worktree/filter"
)

// checkMergeFilters fails if a merge would write a file in its stored form, where the
// user's git would smudge it first. written has the changes that git is about to
// write. present has those whose files already differ from the index.
func (p Private) checkMergeFilters(ctx context.Context, h *checkout, s *scratch, result string, written, present []change) error {
	changes := slices.DeleteFunc(slices.Clone(written), func(c change) bool { return c.to.mode == 0 })
	if p.Worktree {
		// Without the filter, git can't tell whether a file in present was edited or
		// only touched.
		changes = append(changes, present...)
	}
	why, err := p.unwritable(ctx, h, s, result, changes)
	if err != nil || len(why) == 0 {
		return err
	}
	first := slices.Min(slices.Collect(maps.Keys(why)))
	return &FilterError{why[first], "the project is as it was; your own git applies its filters: git merge " + short(p.branch())}
}

// checkOutUnfiltered checks out the files of changes from the index of s. It skips
// those that it can't filter, and names them in a [FilterError].
func (p Private) checkOutUnfiltered(ctx context.Context, h *checkout, s *scratch, commit string, changes []change) error {
	why, err := p.unwritable(ctx, h, s, commit, changes)
	if err != nil {
		return err
	}
	var paths []string
	for _, c := range changes {
		if why[c.path] == "" {
			paths = append(paths, c.path)
		}
	}
	if err = s.checkRules(paths); err == nil {
		err = s.bulk(ctx, strings.Join(paths, "\x00"), "checkout-index", "--force", "-z", "--stdin")
	}
	if err != nil || len(why) == 0 {
		return err
	}
	left := slices.Sorted(maps.Keys(why))
	return &FilterError{why[left[0]], "check out " + firstOf(left) + " with your own git, which applies its filters"}
}

// unwritable returns the files of commit that box can't write into the project, each
// with the reason.
func (p Private) unwritable(ctx context.Context, h *checkout, s *scratch, commit string, changes []change) (map[string]string, error) {
	screen, err := p.screen(ctx, h, s)
	if screen == nil || len(changes) == 0 {
		return nil, err
	}
	names, err := screen.Filters(ctx, filterChanges(commit, changes))
	if err != nil {
		return nil, err
	}
	why := map[string]string{}
	var lfs []change
	var ids []string
	for i, c := range changes {
		switch kind := screen.Drivers.Kind(names[i]); {
		case kind == filter.Opaque && (c.to.regular() || c.to.mode == 0 && c.from.regular()):
			why[c.path] = fmt.Sprintf("the merge changes %q, whose filter %q box does not run", c.path, names[i])
		case kind == filter.Native && c.to.regular():
			lfs, ids = append(lfs, c), append(ids, c.to.id)
		}
	}
	pointers, err := screen.Pointers(ctx, ids)
	if err != nil {
		return nil, err
	}
	project, err := openFolder(p.Project, nil)
	if err != nil {
		return nil, err
	}
	defer project.close()
	f := p.filters(ctx, h.repository)
	store, smudges := f.store(), len(f.hostConfig(false)) > 0
	for _, c := range lfs {
		if pointer, ok := pointers[c.to.id]; !ok || smudges && store.Has(pointer) {
			continue
		}
		// The payload is unavailable. That is fine if the file on disk is a pointer already.
		data, _ := project.read(c.path, filter.MaxPointer)
		if _, wasPointer := filter.ParsePointer(data); !wasPointer {
			why[c.path] = fmt.Sprintf("the merge changes %q, whose LFS content the project lacks", c.path)
		}
	}
	return why, nil
}
