//go:build linux

package store

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/disk"
	"box/box/internal/settings"
)

func TestFindingBoxes(t *testing.T) {
	h, project := boxtest.NewHost(t)
	create(t, h, "a", project)
	create(t, h, "moved", project+"-gone")
	boxtest.Must(t, errors.Join(Box{h, "damaged"}.MakeFolders(), ForBuild(h).MakeFolders()))
	boxtest.Write(t, h.StateDir+"/file", "")
	if all, own := All(h), OfProject(h, project); len(all) != 3 || len(own) != 1 || own[0].Name != "a" {
		t.Errorf("the boxes are %v, and the project's are %v", all, own)
	}
	for name, want := range map[string]string{"a": "<nil>", "b": "no such box", "../box/a": "no such box", "moved": "is no longer at", "damaged": "is damaged"} {
		if got, err := ProjectOf(name); !strings.Contains(fmt.Sprint(err), want) || err == nil && got != project {
			t.Errorf("the project of %s is %q, %v; want %q", name, got, err, want)
		}
	}
}

func TestLock(t *testing.T) {
	h, project := boxtest.NewHost(t)
	l := create(t, h, "a", project)
	if _, err := l.Box.TryLock(t.Context(), 0); err == nil {
		t.Error("a new box was not locked")
	}
	l.Unlock()
	boxtest.Must(t, l.Box.WithLock(t.Context(), func(l *LockedBox) error {
		l.Record.Worktree = true
		return errors.Join(l.Save(), l.Box.DeleteAllBut(RecordFile))
	}))
	if got, err := HasWorktree("a"); !got || err != nil || disk.Exists(l.Box.File(HomeFolder)) {
		t.Errorf("got %v, %v; the home is there: %v", got, err, disk.Exists(l.Box.File(HomeFolder)))
	}
	if _, err := (Box{h, "b"}).Lock(t.Context()); !errors.Is(err, ErrNotFound) {
		t.Errorf("locking a missing box gave %v", err)
	}
	if _, err := l.Box.Create(t.Context(), &Record{Project: "/other"}); err == nil || disk.Exists(Box{h, draftName}.Dir()) {
		t.Errorf("creating the box again gave %v, or left its draft", err)
	}
}

func TestResolveTakesSettingsFromBoxes(t *testing.T) {
	h, project := boxtest.NewHost(t)
	l := create(t, h, "shop-1", project)
	l.Record.Shared, l.Record.Saved.Flags.Pids = true, 100
	l.Record.Settings = settings.Settings{Pids: 200, Devcontainer: ".devcontainer/b/devcontainer.json"}
	boxtest.Must(t, l.Save())
	for _, name := range []string{"a", "b"} {
		boxtest.Write(t, project+"/.devcontainer/"+name+"/devcontainer.json", "{}")
	}
	expect := func(name, want string) {
		t.Helper()
		r, err := Resolve(t.Context(), settings.Input{Dir: project, Name: name})
		got := fmt.Sprint(err)
		if err == nil {
			got = fmt.Sprint(r.Settings.Pids, " ", r.Settings.Devcontainer)
		}
		if !strings.HasPrefix(got, want) {
			t.Errorf("--name %q: got %s, want %s", name, got, want)
		}
	}
	expect("shop-1", "100 .devcontainer/b/")
	expect("new", "4096 .devcontainer/b/")
	expect("a b", "invalid box name")

	boxtest.Write(t, project+"/.devcontainer/b/devcontainer.json", "{")
	expect("", ".devcontainer/b/devcontainer.json:1")
	client, err := l.Box.AddClient()
	boxtest.Must(t, errors.Join(err, l.Box.SaveRunning(&Running{})))
	defer client.Close()
	expect("", "200 ")
}

func TestDamagedSetupProgressStartsOver(t *testing.T) {
	h, _ := boxtest.NewHost(t)
	b := Box{h, "a"}
	for text, want := range map[string]int{`{"Done": 2}`: 2, `{"Done": -1}`: 0, `{"Done": 2, "Key": 1}`: 0} {
		boxtest.Write(t, b.File(SetupFolder, progressFile), text)
		if got := b.SetupProgress().Done; got != want {
			t.Errorf("%s: %d are done, want %d", text, got, want)
		}
	}
}
