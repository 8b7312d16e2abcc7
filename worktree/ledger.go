//go:build linux

package worktree

import (
	"context"
	"maps"
	"slices"
	"strings"
)

// maxOwn bounds the landed commits that a box may still rewrite.
const maxOwn = 2000

// ledger is what Collect has done so far.
type ledger struct {
	// Seen is the box's HEAD and staging when they were last dealt with.
	Seen string `json:"seen,omitempty"`
	// Kept has the box's refs, and its stashes by id, that were dealt with.
	Kept map[string]keptRef `json:"kept,omitempty"`
	// Waiting is the last commit put on box/NAME in place.
	Waiting string `json:"waiting,omitempty"`
	// Own lists the commits that the box put on the user's branch, newest first.
	Own []string `json:"own,omitempty"`
	// While the host's HEAD is one of Heads, Collect took it there from Base,
	// and Epoch holds. There are two while it is being moved.
	Heads []string `json:"heads,omitempty"`
	Base  string   `json:"base,omitempty"`
	Epoch string   `json:"epoch,omitempty"`
}

type keptRef struct {
	ID  string `json:"id"`
	Ref string `json:"ref,omitempty"` // the host's, if one was needed
}

// release gives up the host's refs for those that Sync replaced in the box, so
// that they are never overwritten: they may be the only way to their commits.
func (l *ledger) release(before, after refs) {
	maps.DeleteFunc(l.Kept, func(name string, _ keptRef) bool { return before[name] != after[name] })
}

func (l *ledger) epoch(head string) string {
	if slices.Contains(l.Heads, head) {
		return l.Epoch
	}
	// With Heads, going back to Base is a change too.
	return "after " + head + " " + strings.Join(l.Heads, " ")
}

// moving records that Collect is about to take the host's HEAD from one commit to another.
func (l *ledger) moving(from, to string, added []string) {
	if !slices.Contains(l.Heads, from) {
		l.Epoch, l.Base = l.epoch(from), from
	}
	l.Heads = []string{from, to}
	l.Own = slices.Concat(added, l.Own)
	l.Own = l.Own[:min(len(l.Own), maxOwn)]
}

// Epoch changes when the user, not Collect, moves the host's HEAD. It is "" for
// a worktree, and where there is no repository.
func (p Private) Epoch() string {
	if p.Worktree {
		return ""
	}
	head, err := p.hostHead(context.Background())
	if err != nil {
		return ""
	}
	l := p.loadSeeds()["."].Ledger
	return l.epoch(head)
}
