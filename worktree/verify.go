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

// verify checks that the host still has the commits that the seed last says it has.
// host may be nil, or a new clone in the old repository's place.
//
// It returns the seed without the commits that only the box still has, so that they
// count as the box's work again. gone lists the tips that neither side has.
//
// A commit that only the pin reaches stays in the seed. The pin shows that this same
// repository once had the commit on a ref, so the user dropped or rewrote it on
// purpose.
func (p Private) verify(ctx context.Context, module string, box folder, host *repository, last seed) (_ seed, gone []string, err error) {
	if last.Refs == nil || !hasObjects(box) {
		return last, nil, nil
	}
	var h *checkout
	var held, pinned []string
	if host != nil {
		if h, err = p.read(ctx, host); err != nil {
			return last, nil, err
		}
		held = p.lastingTips(h.refs)
	}
	// Don't trust the pin if a worktree's branch is missing. That is more likely an
	// accident than a decision.
	if pin := p.loadPins()[module]; h != nil && h.refs[p.pinRef()] != "" && (!p.Worktree || module != "." || h.refs[p.branch()] != "") {
		if held = append(held, h.refs[p.pinRef()]); h.refs[p.pinRef()] == pin.Commit {
			pinned = pin.Tips
		}
	} else if pin.Commit != "" {
		last.Staged, last.Ledger.Seen = "", ""
	}
	doubtful := without(unique(last.Refs.tips(), last.Borrowed), slices.Concat(held, pinned))
	if len(doubtful) == 0 {
		return last, nil, nil
	}
	own, err := p.ownCopies(ctx, box, last.Config.format(), doubtful)
	if err != nil {
		return last, nil, err
	}
	if h == nil {
		return last.without(own), without(doubtful, own), nil
	}
	s, err := p.hostScratch(h)
	if err != nil {
		return last, nil, err
	}
	defer s.close()
	missing, err := s.missing(ctx, doubtful)
	if err != nil {
		return last, nil, err
	}
	dangling, err := s.between(ctx, without(own, missing), held)
	if len(dangling) == 0 {
		return last.without(among(own, missing)), without(missing, own), err
	}
	return last.without(own), without(missing, own), err
}

// lastingTips lists the tips of the host's refs. It leaves out the pins and a
// worktree's own HEAD, which are deleted with their boxes.
func (p Private) lastingTips(all refs) []string {
	all = maps.Clone(all)
	maps.DeleteFunc(all, func(name, _ string) bool { return pinOwner(name) != "" || p.Worktree && name == "HEAD" })
	return all.tips()
}

// pinOwner returns the name of the box if ref is a pin, or else "".
func pinOwner(ref string) string {
	if parts := strings.Split(ref, "/"); len(parts) == 4 && parts[1] == "box" && parts[3] == "pin" {
		return parts[2]
	}
	return ""
}

// without returns a copy of s with every mention of ids removed.
func (s seed) without(ids []string) seed {
	if len(ids) == 0 {
		return s
	}
	lost := setOf(ids)
	s.Refs, s.Ledger.Kept = maps.Clone(s.Refs), maps.Clone(s.Ledger.Kept)
	maps.DeleteFunc(s.Refs, func(_, id string) bool { return lost[id] })
	maps.DeleteFunc(s.Ledger.Kept, func(_ string, kept keptRef) bool { return lost[kept.ID] })
	s.Borrowed, s.Ledger.Seen, s.Ledger.Waiting = without(s.Borrowed, ids), "", ""
	return s
}

// collectAgain makes the next Collect look at the box, even if that is unchanged.
func (p Private) collectAgain() error { return os.RemoveAll(p.collectedFile()) }

// hasObjects reports whether a git directory has objects of its own, not counting
// alternates. If it can't tell, it returns true.
func hasObjects(box folder) bool {
	box.watch = nil
	errFound := errors.New("found")
	return box.walk("objects", func(name string, isDir bool) (bool, error) {
		if !isDir {
			return false, errFound
		}
		return name != "objects/info", nil
	}) != nil
}

// ownCopies returns those of ids that the box has stored, rather than borrowed.
func (p Private) ownCopies(ctx context.Context, box folder, format objectFormat, ids []string) ([]string, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	box.watch = nil
	s, err := p.boxScratch(baseConfig(format), box, nil)
	if err != nil {
		return nil, err
	}
	defer s.close()
	missing, err := s.missing(ctx, ids)
	return without(ids, missing), err
}

// among returns the ids that are also in others.
func among(ids, others []string) []string { return without(ids, without(ids, others)) }
