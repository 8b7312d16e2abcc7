//go:build linux

package model

import (
	"cmp"
	"regexp"
	"slices"
)

var kinds = []choice[kind]{
	{16, onHost}, {2, inWorktree}, {2, cloneAgain},
	{6, runInPlace}, {6, runWorktree}, {4, runFrom}, {6, runOnce}, {20, runAgain},
	{6, merge}, {4, undo}, {6, remove}, {3, removeAll}, {1, removeForce}, {3, restore}, {1, prune}, {1, inspect}, {1, stop},
	{0, up},
}

// A theme makes some steps more likely in an episode, and rules out none. An
// even mix would seldom put three or four related steps in a row.
type theme struct {
	// weights replace those in kinds.
	weights map[kind]int
	// The user's commands that match favoured are factor times as likely.
	favoured string
	factor   int
	// killRate is the share of box commands that a kill is aimed at.
	killRate float64
	// busyRate is the share of commands that keep their box busy while the user works on the host and in that box.
	busyRate float64
}

// An episode's seed picks its theme.
var themes = []theme{
	// Anything.
	{nil, "", 1, 0.55, 0},
	// Boxes that share commits go together.
	{map[kind]int{runWorktree: 150, runFrom: 400, removeAll: 400}, "commit -m (edit|add)", 20, 0.1, 0},
	// Boxes go in the middle of something.
	{map[kind]int{runOnce: 30, remove: 30}, "--autostash|stash$", 5, 0.3, 0},
	// The project loses what boxes have brought or borrowed.
	{map[kind]int{cloneAgain: 8, runWorktree: 20, remove: 20, restore: 10}, "commit -m|gc", 4, 0.3, 0},
	// The user and the boxes work on the same files.
	{map[kind]int{onHost: 30, runInPlace: 20, runAgain: 40, merge: 20, undo: 14}, "git add|switch", 3, 0.4, 0},
	// Both sides switch branches and commit while a box is busy.
	{map[kind]int{onHost: 25, runInPlace: 30, runAgain: 50, up: 10, undo: 10}, "switch|amend", 4, 0.25, 0.5},
	// Both sides merge and rebase while a box is up.
	{map[kind]int{onHost: 40, runInPlace: 30, runAgain: 40, up: 25}, "rebase|merge|cherry|stash", 2, 0.25, 0.3},
}

func (t theme) kinds() []choice[kind] {
	choices := slices.Clone(kinds)
	for i, c := range choices {
		choices[i].weight = cmp.Or(t.weights[c.value], c.weight)
	}
	return choices
}

func (t theme) commands() []choice[string] {
	choices, favoured := slices.Clone(userCommands), regexp.MustCompile(t.favoured)
	for i, c := range choices {
		if favoured.MatchString(c.value) {
			choices[i].weight *= t.factor
		}
	}
	return choices
}
