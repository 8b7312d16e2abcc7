//go:build linux

package box

import (
	"errors"
	"strings"
	"testing"

	"box/box/internal/boxtest"
)

func (f *fixture) preview() *MergePreview {
	f.t.Helper()
	p, err := PreviewMerge(f.m.Ctx, "demo", Reporter{})
	f.must(err)
	return &p
}

func TestMergeBringsOnlyWhatWasReviewed(t *testing.T) {
	f := newFixture(t)
	f.run(Options{Worktree: true}, "echo a >a; git add a; git commit -qm first; echo good >b")
	reviewed := f.preview()
	want(t, "uncommitted files", reviewed.Uncommitted, "1")

	f.run(Options{}, "echo evil >b") // the list of files and their line counts stay the same
	_, err := Merge(f.m.Ctx, "demo", MergeOptions{Reviewed: reviewed, Message: "rest"})
	boxtest.WantHint(t, err, "demo changed while you were looking")
	want(t, "after the refusal", contents("a"), "missing")

	merged, err := Merge(f.m.Ctx, "demo", MergeOptions{Reviewed: f.preview(), Message: "rest"})
	f.must(err)
	want(t, "merged commits", merged, "2")
	want(t, "the project", contents("a")+" "+contents("b"), "a evil")
	want(t, "files left to merge", summary(f.diff().Files), "")
}

func TestMergeRefusals(t *testing.T) {
	f := newFixture(t)
	b := f.open(Options{Name: "demo", Worktree: true})
	f.sh(b, "echo theirs >README; git commit -qam theirs")
	_, err := Merge(f.m.Ctx, "demo", MergeOptions{Message: "rest"})
	boxtest.WantHint(t, err, "a command is running in demo")
	f.must(b.Close())

	boxtest.Write(t, "README", "mine\n")
	f.m.Commit(t)
	_, err = Merge(f.m.Ctx, "demo", MergeOptions{})
	boxtest.WantHint(t, err, "conflict")
	want(t, "after a conflict", contents("README")+f.m.Git(t, "status", "--short"), "mine")
}

func TestHooksReachTheProjectOnlyByMerge(t *testing.T) {
	f := newFixture(t)
	boxtest.Write(t, "hooks/pre-push", "old\n")
	f.m.Commit(t)
	f.m.Git(t, "config", "core.hooksPath", "hooks")
	b := f.open(Options{Name: "demo"})
	_, err := b.Run(f.m.Ctx, Command{Args: []string{"sh", "-c", `echo new >"$0"`, f.m.Project + "/hooks/pre-push"}})
	f.must(errors.Join(err, b.Close()))
	want(t, "files", summary(f.diff().Files), "modified hooks/pre-push!")
	var patch strings.Builder
	f.must(Patch(f.m.Ctx, "demo", &patch, Reporter{}))
	wantIn(t, patch.String(), "-old\n+new\n")
	want(t, "hooks to merge", f.preview().Hooks, "[hooks/pre-push]")
	want(t, "before the merge", contents("hooks/pre-push"), "old")

	_, err = Merge(f.m.Ctx, "demo", MergeOptions{Hooks: true, Reviewed: f.preview()})
	f.must(err)
	want(t, "after the merge", contents("hooks/pre-push"), "new")
}
