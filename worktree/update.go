//go:build linux

package worktree

import (
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
)

// syncRepository brings the private directory, or one submodule's, up to date.
func (s *syncer) syncRepository(ctx context.Context, name string, host *repository, excludes []byte) error {
	if host == nil {
		return errors.New("the repository vanished")
	}
	stores, skipped, err := s.stores(host)
	if err != nil {
		return err
	}
	s.mountStores(&s.layout, stores)
	for _, reason := range skipped {
		s.layout.Notices.add("an alternate of %s was not followed, so history may be missing: %v", filepath.Join(".git", name), reason)
	}
	filters, err := s.mountFilters(ctx, name, host, &s.layout)
	if err != nil {
		return err
	}
	now, err := s.takeSnapshot(ctx, host, name != ".", stores, excludes, filters)
	if err != nil {
		return err
	}
	s.pins = append(s.pins, func() error { return s.pinSnapshot(ctx, name, host, now) })
	root, err := openFolder(s.gitDir(), nil)
	if err != nil {
		return err
	}
	defer root.close()
	box := root.sub(name)
	// Watch a file in the box's .git, so that the next Sync notices if the box deletes it.
	defer s.watch.content(box.path(alternatesFile))
	return s.update(ctx, name, box, host, now)
}

func (s *syncer) update(ctx context.Context, name string, box folder, host *repository, now snapshot) error {
	last := s.seeds[name]
	fresh := last.Refs == nil || last.Config.format() != now.Config.format() || !box.has(alternatesFile)
	if !fresh {
		if err := followSettings(box, last, now); err != nil {
			return err
		}
		last.Config, last.Files = now.Config, now.Files
		s.seeds[name] = last
		if last.sameHistory(now.seed) {
			return nil
		}
	}
	watched := box
	watched.watch = watch{}
	state, err := readBox(watched)
	if err != nil {
		return err
	}
	if last, _, err = s.verify(ctx, name, box, host, last); err != nil {
		return err
	}
	if !last.sameHistory(s.seeds[name]) || len(last.Borrowed) != len(s.seeds[name].Borrowed) {
		s.seeds[name] = last
		if err := s.collectAgain(); err != nil {
			return err
		}
	}
	reason, err := s.reasonToHold(ctx, name, watched, state, host, last, fresh)
	if err != nil {
		return err
	}
	if reason != "" {
		// Watch the box's files too, so that the cached decision lasts only until
		// either side changes.
		maps.Copy(s.watch, watched.watch)
		if fresh || !maps.Equal(last.Refs, now.Refs) {
			s.layout.Notices.add("%s changed on the host, but the box %s, so it was left as it is", filepath.Join(".git", name), reason)
		}
		return nil
	}
	if fresh {
		last, state = seed{Ledger: last.Ledger}, boxState{}
		last.Ledger.Kept, last.Ledger.Seen = nil, ""
		delete(s.seeds, name)
		if state.refs, err = initialize(box); err != nil {
			return err
		}
		if err := followSettings(box, last, now); err != nil {
			return err
		}
	}
	if err := followHistory(box, state.refs, last, now); err != nil {
		return err
	}
	now.Borrowed = without(state.tips, now.Refs.tips())
	now.Ledger = last.Ledger
	s.seeds[name] = now.seed
	if name != "." {
		return nil
	}
	after, err := readBox(box)
	if err != nil {
		return err
	}
	if head := state.refs.resolve("HEAD"); head != after.refs.resolve("HEAD") {
		s.leftHead = head
	}
	now.Ledger.release(state.refs, after.refs)
	return s.saveBase(now.index)
}

var (
	// merging lists the marker files of operations whose state is lost if only HEAD
	// and the index are copied.
	merging = []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply"}
	// unfinished lists the marker files of operations that moving HEAD would break.
	unfinished = append([]string{"BISECT_LOG"}, merging...)
)

func (r *repository) midOperation() bool { return slices.ContainsFunc(merging, r.own.has) }

// reasonToHold says why Sync must leave the box as it is, or returns "". With fresh,
// Sync would empty the git directory, so unknown files in it are a reason too.
func (s *syncer) reasonToHold(ctx context.Context, name string, box folder, state boxState, host *repository, last seed, fresh bool) (string, error) {
	var w Work
	if err := w.inspect(box, "modules"); err != nil {
		return "", err
	}
	switch {
	case w.Operation != "":
		return "is in the middle of a " + w.Operation, nil
	case w.Unknown != "" && fresh:
		return "has " + w.Unknown, nil
	}
	err := w.count(ctx, s.Private, name, box, state, host, last)
	switch {
	case w.Commits > 0:
		return "has commits of its own", err
	case w.Files > 0:
		return "has staged changes that exist nowhere else", err
	}
	return "", err
}
