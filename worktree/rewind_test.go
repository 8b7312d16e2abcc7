//go:build linux

package worktree

import (
	"errors"
	"testing"
)

// rewindOf runs script in the box, and returns the Rewind that takes it back.
func (f *fixture) rewindOf(script string) Rewind {
	f.t.Helper()
	f.sync()
	r := f.Rewind(f.Position(), "")
	f.run(script)
	r.To = f.Position()
	return r
}

func (f *fixture) tip() string {
	if f.Worktree {
		return "box/b"
	}
	return "main"
}

func TestRewind(t *testing.T) {
	eachKind(t, "repo", func(t *testing.T, f *fixture) {
		f.run("commit earlier; echo staged >one; git add one")
		r := f.rewindOf("echo x >three; git add three; git rm -q two; git commit -qm three three two; echo x >late; git add late")
		plan, err := r.Plan(t.Context())
		must(t, err)
		equal(t, len(plan.Removed), 1)
		undone := map[string]string{"late": f.host("echo x | git hash-object --stdin")}
		for range 2 { // as after a kill
			must(t, r.Apply(t.Context(), undone))
			equal(t, f.host("subjects "+f.tip()), "earlier two one")
		}
		const status = "one\n D two\n?? late\n?? three"
		equal(t, f.host("git -C "+f.Files()+" status --porcelain"), "M  "+status)
		equal(t, f.mounted("subjects; git status --porcelain"), "earlier two one\nM  "+status)
		equal(t, f.collect(), "")
		equal(t, f.host("git reflog expire --expire=now --all; git gc -q --prune=now; subjects -1 "+plan.Kept), "three")

		must(t, f.Rewind(r.To, r.From).Apply(t.Context(), nil))
		equal(t, f.host("subjects -1 "+f.tip()+"; git for-each-ref refs/box/b/undone"), "three")
		equal(t, f.mounted("git status --porcelain"), "M  one\n?? late")
	})
}

func TestRewindOtherMoves(t *testing.T) {
	for name, script := range map[string]string{
		"amend":      "git commit -q --amend -m amended",
		"new branch": "git switch -qc topic; commit three",
		"detached":   "git switch -q --detach; commit three",
		"merge":      "git merge -q --no-ff -m merge side",
		"switch":     "git switch -q side",
	} {
		t.Run(name, func(t *testing.T) {
			eachKind(t, "repo; git switch -qc side; commit aside; git switch -q main", func(t *testing.T, f *fixture) {
				f.run("commit earlier")
				r := f.rewindOf(script)
				must(t, r.Apply(t.Context(), nil))
				equal(t, f.host("subjects "+f.tip()+"; subjects -1 side"), "earlier two one\naside")
				equal(t, f.mounted("git branch --show-current; subjects; git diff --cached"), f.tip()+"\nearlier two one")
				equal(t, f.collect(), "")
				f.wantHistory("earlier", f.Worktree)
			})
		})
	}
}

func TestRewindWaitingCommits(t *testing.T) {
	for _, followed := range []bool{false, true} {
		f := newBox(t, "repo")
		f.sync()
		r := f.Rewind(f.Position(), "")
		f.mounted("commit four")
		f.host("git commit -qm mine --allow-empty --only")
		contains(t, f.collect(), "wait on box/b")
		if r.To = f.Position(); followed {
			f.sync()
		}
		must(t, r.Apply(t.Context(), nil))
		equal(t, f.host("subjects; git branch --list 'box/*'; subjects -1 "+"refs/box/b/undone/"+string(r.To[:12])), "mine two one\nfour")
		equal(t, f.mounted("subjects"), "mine two one")
	}
}

func TestRewindRefusesWhatWasBuiltOn(t *testing.T) {
	for _, tt := range []struct{ host, box, want string }{
		{host: "commit mine", want: "main has a later commit"},
		{box: "commit later", want: "main has a later commit"},
		{host: "git commit -q --amend -m mine", want: "main has a later commit"},
		{host: "git reset -q HEAD~2; git commit -qm mine --allow-empty", want: "main has moved since"},
		{host: "git branch other HEAD~", want: "other has them too"},
		{host: "git tag -am v1 v1", want: "refs/tags/v1 has them too"},
		{host: "git init -q --bare ../origin; git remote add origin ../origin; git push -q origin main", want: "they were pushed, and origin/main has them"},
		{box: "git update-ref refs/remotes/origin/main HEAD", want: "they were pushed, and the box's origin/main has them"},
		{host: "git worktree add -q --detach ../other", want: "the worktree other has them too"},
		{host: "echo x >one; git stash -q", want: "refs/stash has a later commit"},
	} {
		t.Run(tt.host+tt.box, func(t *testing.T) {
			f := newBox(t, "repo")
			r := f.rewindOf("commit three; commit four")
			if f.host(tt.host); tt.box != "" {
				f.run(tt.box)
			}
			before := f.host("git for-each-ref; git status --porcelain")
			refusal, ok := errors.AsType[*BuiltOnError](r.Apply(t.Context(), nil))
			if !ok {
				t.Fatal("not refused")
			}
			equal(t, refusal.Reason, tt.want)
			equal(t, f.host("git for-each-ref; git status --porcelain"), before)
		})
	}
}

func TestRewindRefusesAMergedWorktree(t *testing.T) {
	f := newWorktree(t, "repo")
	r := f.rewindOf("commit three")
	f.merge(1)
	_, err := r.Plan(t.Context())
	contains(t, err.Error(), "main has them too")
}

func TestRewindThatCannotLandChangesNothing(t *testing.T) {
	f := newBox(t, "repo")
	r := f.rewindOf("commit three")
	f.host("touch .git/index.lock")
	if r.Apply(t.Context(), nil) == nil {
		t.Fatal("no error")
	}
	f.host("rm .git/index.lock")
	f.collect()
	equal(t, f.host("subjects; git status --porcelain"), "three two one")
	equal(t, f.Position(), r.To)
}
