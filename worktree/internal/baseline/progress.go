//go:build linux

package baseline

import (
	"context"
	"maps"
	"slices"
	"strings"

	"box/worktree/internal/gitfile"
	"box/worktree/internal/private"
)

// maxOwn is the most commits that [Progress.Own] lists. A box can't rewrite older ones.
const maxOwn = 2000

// Progress records what Collect has done so far.
type Progress struct {
	// Seen is the box's HEAD and staging when Collect last handled them.
	Seen string `json:"seen,omitempty"`
	// Kept has the box's refs that Collect has handled. Stashes are named by their id.
	Kept map[string]KeptRef `json:"kept,omitempty"`
	// Waiting is the last commit that was left waiting, normally on box/NAME of a box in place.
	Waiting string `json:"waiting,omitempty"`
	// Own lists the commits that the box put on the user's branch, newest first.
	Own []string `json:"own,omitempty"`
	// Heads has the commit that Collect last moved the host's HEAD to. During a move
	// it has both the old and the new commit. While HEAD is one of them, Base is where
	// Collect's moves started, and Epoch is the current epoch.
	Heads []string `json:"heads,omitempty"`
	Base  string   `json:"base,omitempty"`
	Epoch string   `json:"epoch,omitempty"`
}

// KeptRef is a ref of the box that Collect has handled.
type KeptRef struct {
	ID  string `json:"id"`
	Ref string `json:"ref,omitempty"` // the ref on the host that holds ID, if one was needed
}

// Release forgets the kept refs that Sync has just changed in the box. Collect then
// never overwrites their refs on the host, which may be the only way to reach those
// commits.
func (l *Progress) Release(before, after gitfile.Refs) {
	maps.DeleteFunc(l.Kept, func(name string, _ KeptRef) bool { return before[name] != after[name] })
}

func (l *Progress) epoch(head string) string {
	if slices.Contains(l.Heads, head) {
		return l.Epoch
	}
	// Include Heads, so that resetting HEAD back to Base also starts a new epoch.
	return "after " + head + " " + strings.Join(l.Heads, " ")
}

// Moving records that Collect is about to move the host's HEAD. added lists the
// commits that the move brings.
func (l *Progress) Moving(from, to string, added []string) {
	if !slices.Contains(l.Heads, from) {
		l.Epoch, l.Base = l.epoch(from), from
	}
	l.Heads = []string{from, to}
	l.Own = slices.Concat(added, l.Own)
	l.Own = l.Own[:min(len(l.Own), maxOwn)]
}

// Epoch returns a value that changes whenever the user, not Collect, moves the host's
// HEAD. It is "" for a worktree, and where there is no repository.
func Epoch(p private.Dir) string {
	if p.Worktree {
		return ""
	}
	head, err := p.HostHead(context.Background())
	if err != nil {
		return ""
	}
	l := Load(p)["."].Collected
	return l.epoch(head)
}
