//go:build linux

package worktree

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// skip sets the skip-worktree bit on the tracked files in paths. It clears the bit on
// other files for which an earlier call set it.
func (c *concealer) skip(ctx context.Context, name string, box folder, host *repository, format objectFormat, paths []string) error {
	ix, err := readIndex(box, format)
	if err != nil {
		return err
	}
	// The bits that the user has set are left alone.
	var theirs []string
	if host != nil {
		hosts, _ := readIndex(host.own, format)
		theirs = hosts.skipped()
	}
	hidden := without(ix.filesIn(paths), theirs)
	ours := without(unique(c.state.Skipped[name], hidden), theirs)
	set, unset := without(hidden, ix.skipped()), without(without(ours, hidden), without(ours, ix.skipped()))

	// Save the list before setting the bits. After a crash, Collect would copy
	// unlisted bits to the host.
	c.state.Skipped[name] = ours
	if err := saveJSON(c.concealedFile(), c.state); err != nil || len(set)+len(unset) == 0 {
		return err
	}
	s, err := c.boxScratch(baseConfig(format), box, host)
	if err != nil {
		return err
	}
	defer s.close()
	if err := errors.Join(ix.copyTo(s.dir), s.setFlag(ctx, "--skip-worktree", set), s.setFlag(ctx, "--no-skip-worktree", unset)); err != nil {
		return err
	}
	next, err := s.editedIndex(ix)
	if err != nil {
		return err
	}
	return box.writeFile("index", next)
}

func (ix index) skipped() (paths []string) {
	for _, e := range ix.entries {
		if e.flags&flagSkipWorktree != 0 {
			paths = append(paths, string(e.path))
		}
	}
	return paths
}

// filesIn lists the entries at or below paths. It leaves out conflicts, which can't
// have the skip-worktree bit.
func (ix index) filesIn(paths []string) (files []string) {
	wanted := setOf(paths)
	for _, e := range ix.entries {
		if e.flags&flagStage == 0 && e.staged().mode != modeTree && inAny(string(e.path), wanted) {
			files = append(files, string(e.path))
		}
	}
	return files
}

func inAny(path string, dirs map[string]bool) bool {
	for !dirs[path] {
		slash := strings.LastIndexByte(path, '/')
		if slash < 0 {
			return false
		}
		path = path[:slash]
	}
	return true
}

// unskipped returns the index with the skip-worktree bit of files cleared in its
// entries and digest. The raw bytes are unchanged.
func (ix index) unskipped(files []string) index {
	if len(files) == 0 || ix.main.data == nil {
		return ix
	}
	ours := setOf(files)
	ix.concealed, ix.entries = files, slices.Clone(ix.entries)
	for i, e := range ix.entries {
		if ours[string(e.path)] {
			ix.entries[i].flags &^= flagSkipWorktree
		}
	}
	ix.staged = digestEntries(ix.entries)
	return ix
}
