//go:build linux

package box

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/proxy"
	"box/worktree"
)

func TestDiffLeavesOutTheUsersEdits(t *testing.T) {
	f := newFixture(t)
	f.run(Options{}, "echo two >>README; echo all: >Makefile; touch ignored")
	boxtest.Write(t, "mine", "between the runs")
	f.run(Options{}, "rm .gitignore")
	c := f.diff()
	want(t, "files", summary(c.Files), "deleted .gitignore, added Makefile!, modified README")
	want(t, "lines of README", []int{c.Files[2].Added, c.Files[2].Deleted}, "[1 0]")
	var patch strings.Builder
	f.must(Patch(f.m.Ctx, "demo", &patch, Reporter{}))
	wantIn(t, patch.String(), " one\n+two\n")
}

func TestDiffShowsACommittedFileThatIsNotOnDisk(t *testing.T) {
	f := newFixture(t)
	f.run(Options{Worktree: true}, "echo all: >Makefile; git add Makefile; git commit -qm sneak; rm Makefile")
	c := f.diff()
	want(t, "commits", subjects(c.Commits), "[sneak]")
	want(t, "waiting", c.Waiting, "true")
	want(t, "files", summary(c.Files), "added Makefile!")
}

func TestChangesInAWritableMount(t *testing.T) {
	f := newFixture(t)
	out := f.m.Host.Home + "/out"
	f.must(os.Mkdir(out, 0o700))
	f.run(Options{Settings: Settings{Mounts: []string{out + ":rw"}}}, "echo result >../out/data; touch notes")
	want(t, "Diff", summary(f.diff().Files), "added notes, added "+out+"/data")
	files, err := DiffMounts(f.m.Ctx, "demo", Reporter{})
	if err != nil || len(files) != 1 || files[0].Mount != out {
		t.Errorf("DiffMounts: got %+v, %v", files, err)
	}
	_, err = UndoWith(f.m.Ctx, "demo", UndoOptions{Reporter: f.reporter()})
	f.must(err)
	want(t, "after an undo", contents("notes")+" "+contents(out+"/data"), "missing result")
	wantIn(t, f.notices, "does not cover writable mounts, where the box changed "+out+"/data")
}

func TestUnknownBox(t *testing.T) {
	ctx, r := boxtest.NewMachine(t).Ctx, Reporter{}
	second := func(_ any, err error) error { return err }
	for call, err := range map[string]error{
		"Diff": second(Diff(ctx, "none", r)), "PreviewMerge": second(PreviewMerge(ctx, "none", r)),
		"UndoWith": second(UndoWith(ctx, "none", UndoOptions{})), "Checkpoint": second(Checkpoint(ctx, "none", r)),
		"Allow": second(Allow(ctx, "none", ThisBox, "a.test")), "Disallow": second(Disallow(ctx, "none", ThisBox, "a.test")),
		"Stop": Stop(ctx, "none", r), "Remove": Remove(ctx, "none", true, r), "Restore": second(Restore(ctx, "none", r)),
		"Publish": Publish(ctx, "none", nil, nil, r), "LastUsed": second(LastUsed("")),
	} {
		if !errors.Is(err, ErrNotFound) || Hint(err) == "" {
			t.Errorf("%s: got %v, with the hint %q", call, err, Hint(err))
		}
	}
}

func TestWithCommitted(t *testing.T) {
	const onlyCommitted, earlier = " (the committed version is not the one on disk: see git show)", " (an earlier commit has another version, which a rebase would run: see git log -p)"
	for _, tt := range []struct {
		name      string
		onDisk    []FileChange
		committed worktree.CommittedFile
		waiting   bool
		risks     []string
	}{
		{"the user's edit, committed by the box", nil, worktree.CommittedFile{Path: "a", Risk: "runs"}, false, nil},
		{"a merge would bring it", nil, worktree.CommittedFile{Path: "a", Risk: "runs"}, true, []string{"runs"}},
		{"only in the commit", nil, worktree.CommittedFile{Path: "a", Risk: "runs", NotOnDisk: true}, false, []string{"runs" + onlyCommitted}},
		{"harmless on disk", []FileChange{{Path: "a"}}, worktree.CommittedFile{Path: "a", Risk: "a link", NotOnDisk: true}, false, []string{"a link" + onlyCommitted}},
		{"two risks", []FileChange{{Path: "a", Risk: "runs"}}, worktree.CommittedFile{Path: "a", Risk: "a link", NotOnDisk: true}, false, []string{"runs; a link" + onlyCommitted}},
		{"superseded", []FileChange{{Path: "a"}}, worktree.CommittedFile{Path: "a", Risk: "runs", Superseded: true}, true, []string{"runs" + earlier}},
	} {
		var risks []string
		for _, f := range withCommitted(tt.onDisk, []worktree.CommittedFile{tt.committed}, tt.waiting) {
			risks = append(risks, f.Risk)
		}
		want(t, tt.name, risks, fmt.Sprint(tt.risks))
	}
}

func TestTraffic(t *testing.T) {
	want(t, "traffic", traffic([]proxy.Entry{
		{Decision: proxy.Allowed, Host: "a", BytesSent: 5, BytesReceived: 100},
		{Decision: proxy.Allowed, Host: "b", BytesSent: 3, BytesReceived: 1},
		{Decision: proxy.Refused, Host: "c"},
		{Decision: proxy.Allowed, Host: "b", BytesSent: 3, BytesReceived: 1},
	}), "[{b 6 2} {a 5 100}]")
}
