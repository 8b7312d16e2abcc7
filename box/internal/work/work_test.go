//go:build linux

package work_test

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/guest"
	"box/box/internal/lifecycle"
	"box/box/internal/report"
	"box/box/internal/settings"
	"box/box/internal/store"
	"box/box/internal/work"
)

// inBox runs a script in the box named a, and brings its work back.
func inBox(t *testing.T, m *boxtest.Machine, in settings.Input, script string) {
	t.Helper()
	in.Name = "a"
	s, err := lifecycle.Open(m.Ctx, lifecycle.Options{Input: in})
	boxtest.Must(t, err)
	boxtest.Must(t, s.SetUp(m.Ctx))
	result, err := s.Run(m.Ctx, lifecycle.Command{Guest: guest.Command{Args: []string{"sh", "-ec", script}}})
	if err := errors.Join(err, s.Close()); err != nil || result.Status != 0 {
		t.Fatalf("%s: %+v, %v", script, result, err)
	}
}

func TestRunIsRecordedWithItsCommandAndItsMounts(t *testing.T) {
	m := boxtest.NewMachine(t)
	boxtest.Write(t, "readme", "old")
	boxtest.Write(t, "../out/key", "")
	m.Commit(t)
	flags := settings.Settings{Mounts: []string{"../out:rw"}, Hide: []string{"../out/key"}}
	inBox(t, m, settings.Input{Flags: flags}, "echo 'new' >readme; : >../out/result")
	boxtest.Must(t, work.WithCommits(m.Ctx, "a", report.Reporter{}, func(l *store.LockedBox) error {
		changes, err := work.Checkpoints(l).Changes(m.Ctx, "")
		if len(changes) != 1 || changes[0].Path != "readme" || changes[0].Status != "modified" {
			t.Errorf("the project's changes are %+v, %v", changes, err)
		}
		history, err := work.Checkpoints(l).History()
		if want := `sh -ec 'echo '\''new'\'' >readme; : >../out/result'`; len(history) != 1 || !strings.Contains(fmt.Sprint(history[0]), want) {
			t.Errorf("the history is %+v, %v", history, err)
		}
		mounts, err := work.MountLog(l).Changes(m.Ctx)
		if len(mounts) != 1 || len(mounts[0].Changes) != 1 || mounts[0].Changes[0].Path != m.Host.Home+"/out/result" {
			t.Errorf("the mounts' changes are %+v", mounts)
		}
		return err
	}))
}

func TestCommitsOfALostProjectAreStranded(t *testing.T) {
	m := boxtest.NewMachine(t)
	m.Commit(t)
	inBox(t, m, settings.Input{Worktree: true}, "git commit -qm mine --allow-empty")
	var stranded bool
	look := func() error {
		return work.WithCommits(m.Ctx, "a", report.Reporter{}, func(l *store.LockedBox) error {
			stranded = work.IsStranded(m.Ctx, l)
			return nil
		})
	}
	if err := look(); err != nil || stranded || m.Git(t, "log", "-1", "--format=%s", "box/a") != "mine" {
		t.Errorf("with the project in place: %v; stranded: %v", err, stranded)
	}
	boxtest.Must(t, os.Rename(m.Project, m.Project+"-moved"))
	boxtest.WantHint(t, look(), "move it back")
	boxtest.Must(t, os.Mkdir(m.Project, 0o700))
	m.Commit(t)
	if err := look(); err != nil || !stranded {
		t.Errorf("with a new repository in its place: %v; stranded: %v", err, stranded)
	}
}
