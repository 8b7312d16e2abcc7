//go:build linux

package box

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"box/box/internal/boxtest"
)

func (f *fixture) undo(o UndoOptions) UndoPlan {
	f.t.Helper()
	done, err := UndoWith(f.m.Ctx, "demo", o)
	f.must(err)
	return done
}

func (f *fixture) history() (list []string) {
	f.t.Helper()
	runs, err := UndoHistory(f.m.Ctx, "demo", Reporter{})
	f.must(err)
	for _, r := range runs {
		list = append(list, fmt.Sprint(r.Number, " ", r.Command, " ", subjects(r.Commits)))
	}
	return list
}

func TestUndoAndRedo(t *testing.T) {
	f := newFixture(t)
	f.run(Options{}, "echo two >README")
	f.run(Options{}, "echo three >README; touch new")
	done := f.undo(UndoOptions{})
	want(t, "the plan", [][]string{done.Restore, done.Delete}, "[[README] [new]]")
	want(t, "after an undo", contents("README")+" "+contents("new"), "two missing")
	want(t, "a second undo is a redo", f.undo(UndoOptions{}).Redo, "true")
	want(t, "after the redo", contents("README"), "three")
	f.undo(UndoOptions{To: 1})
	want(t, "after going back to the start", contents("README"), "one")
	want(t, "history", f.history()[:3], "[5 box undo --to 1 [] 4 box undo [] 3 box undo []]")

	_, err := UndoWith(f.m.Ctx, "demo", UndoOptions{To: 9})
	boxtest.WantHint(t, err, "the history of demo has no run 9")
}

func TestUndoAppliesOnlyTheApprovedPlan(t *testing.T) {
	f := newFixture(t)
	f.run(Options{}, "echo two >README; touch new")
	no := errors.New("no")
	if _, err := Undo(f.m.Ctx, "demo", func(UndoPlan) error { return no }, Reporter{}); !errors.Is(err, no) {
		t.Errorf("declined: got %v", err)
	}
	_, err := Undo(f.m.Ctx, "demo", func(UndoPlan) error { return os.WriteFile("README", []byte("mine"), 0o600) }, Reporter{})
	boxtest.WantHint(t, err, "changed while you were looking")
	want(t, "after both refusals", contents("new"), "")

	done := f.undo(UndoOptions{})
	if len(done.Skipped) != 1 || done.Skipped[0].Path != "README" {
		t.Errorf("skipped %v, want the file that the user edited", done.Skipped)
	}
	want(t, "the project", contents("README")+" "+contents("new"), "mine missing")
}

func TestUndoOfCommits(t *testing.T) {
	f := newFixture(t)
	f.run(Options{Worktree: true}, "touch a; git add a; git commit -qm first")
	want(t, "history", f.history(), "[1 sh -ec 'touch a; git add a; git commit -qm first' [first]]")
	_, _ = UndoWith(f.m.Ctx, "demo", UndoOptions{Approve: func(p UndoPlan) error {
		want(t, "without Commits, they stay", []bool{p.CommitsStay, p.MovesHead}, "[true false]")
		return errors.New("only looking")
	}})
	done := f.undo(UndoOptions{Commits: true})
	want(t, "removed commits", subjects(done.RemoveCommits), "[first]")
	want(t, "the kept ref", f.m.Git(t, "log", "-1", "--format=%s", done.KeptRef), "first")
	want(t, "commits left", subjects(f.diff().Commits), "[]")
}

func TestCheckpointSplitsARun(t *testing.T) {
	f := newFixture(t)
	f.run(Options{}, "touch ignored")
	_, err := UndoWith(f.m.Ctx, "demo", UndoOptions{})
	boxtest.WantHint(t, err, "files that git ignores are not recorded")

	b := f.open(Options{Name: "demo"})
	f.sh(b, "echo good >README")
	files, err := Checkpoint(f.m.Ctx, "demo", Reporter{})
	f.must(err)
	want(t, "recorded files", files, "2")
	f.sh(b, "echo bad >README")
	_, err = UndoWith(f.m.Ctx, "demo", UndoOptions{})
	boxtest.WantHint(t, err, "a command is running in demo")
	f.must(b.Close())
	f.undo(UndoOptions{})
	want(t, "after an undo", contents("README"), "good")
}

func TestUndoCommandLine(t *testing.T) {
	want(t, "plain", UndoOptions{}.CommandLine("a"), "box undo a")
	want(t, "with both", UndoOptions{To: 3, Commits: true}.CommandLine("a"), "box undo a --to 3 --commits")
}
