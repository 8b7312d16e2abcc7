// Package gitdir classifies the files in a git directory. It knows which of them can
// be deleted once the refs and the index are saved. Any other file is unknown.
package gitdir

import (
	"path"
	"slices"
	"strings"
)

// A Kind is what a file or folder in a git directory holds.
type Kind int

const (
	// Unknown is anything not recognized. It may be work.
	Unknown Kind = iota
	// Routine holds settings, caches, or history that the refs and the index lead to.
	Routine
	// Mixed is a folder whose entries have kinds of their own.
	Mixed
)

var mixed = []string{"objects", "info", "logs", "branches", "worktrees"}

// routine has patterns for [path.Match]. A folder that matches is routine as a whole.
var routine = []string{
	"HEAD", "refs", "packed-refs", "packed-refs.new", "reftable", "logs/HEAD", "logs/refs", "shallow", "commondir", "gitdir",
	"objects/[0-9a-f][0-9a-f]", "objects/pack", "objects/info", "objects/tmp_*", "index", "sharedindex.*", "index.stash.*",
	"config", "config.worktree", "description", "hooks", "lfs",
	"info/exclude", "info/attributes", "info/sparse-checkout", "info/refs", "info/lefthook.checksum",
	// Git leaves these after a command that has ended.
	"FETCH_HEAD", "ORIG_HEAD", "REBASE_HEAD", "AUTO_MERGE", "*_EDITMSG", "MERGE_MSG", "SQUASH_MSG", "MERGE_MODE", "MERGE_RR", "rr-cache",
	"ADD_EDIT.patch", "EDIT_DESCRIPTION", "gc.log", "gc.pid", "gitk.cache", "fsmonitor--daemon*",
	// A killed git or box process leaves these.
	"*.lock", "*/*.lock", "tmp-*",
}

// KindOf classifies name, a clean path relative to the git directory.
func KindOf(name string) Kind {
	switch {
	case slices.Contains(mixed, name):
		return Mixed
	case slices.ContainsFunc(routine, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are valid
		return matched
	}):
		return Routine
	}
	return Unknown
}

// Operation names the unfinished git command that a file or folder belongs to, or returns "".
func Operation(name string) string {
	switch name {
	case "MERGE_HEAD", "MERGE_AUTOSTASH":
		return "merge"
	case "rebase-merge", "rebase-apply":
		return "rebase"
	case "CHERRY_PICK_HEAD", "sequencer":
		return "cherry-pick"
	case "REVERT_HEAD":
		return "revert"
	}
	if strings.HasPrefix(name, "BISECT_") {
		return "bisect"
	}
	return ""
}

// Autostashes are the files in which git notes the edits that it set aside for an operation.
var Autostashes = []string{"MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-apply/autostash"}
