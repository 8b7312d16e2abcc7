package gitdir

import "testing"

func TestKindOf(t *testing.T) {
	for want, names := range map[Kind][]string{
		Mixed:   {"objects", "info", "worktrees"},
		Routine: {"HEAD", "objects/0f", "objects/pack", "COMMIT_EDITMSG", "index.lock", "info/exclude", "sharedindex.0123"},
		Unknown: {"objects/0g", "objects/notes.txt", "info/todo", "worktrees/extra", "index.bak", "HEAD.orig", "annex", "MERGE_HEAD"},
	} {
		for _, name := range names {
			if got := KindOf(name); got != want {
				t.Errorf("KindOf(%q) = %v, want %v", name, got, want)
			}
		}
	}
}

func TestOperation(t *testing.T) {
	for name, want := range map[string]string{
		"MERGE_AUTOSTASH": "merge", "rebase-apply": "rebase", "BISECT_LOG": "bisect", "sequencer": "cherry-pick",
		"MERGE_MSG": "", "REBASE_HEAD": "", "ORIG_HEAD": "",
	} {
		if got := Operation(name); got != want {
			t.Errorf("Operation(%q) = %q, want %q", name, got, want)
		}
	}
}
