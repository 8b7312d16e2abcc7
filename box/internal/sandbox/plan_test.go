//go:build linux

package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/guest"
	"box/box/internal/paths"
	"box/box/internal/settings"
	"box/box/internal/store"
	"box/worktree/safefile"
	"box/worktree/standin"
)

// newPlan returns the plan of a box in place whose git directory is ready.
func newPlan(t *testing.T, m *boxtest.Machine, flags settings.Settings) *Plan {
	t.Helper()
	r, err := store.Resolve(m.Ctx, settings.Input{Flags: flags})
	boxtest.Must(t, err)
	p := NewPlan(r)
	p.Box = store.Box{Host: m.Host, Name: "shop_1"}
	boxtest.Must(t, p.Box.MakeFolders())
	p.Mounts, err = r.Mounts()
	boxtest.Must(t, err)
	p.Git, err = p.Box.Repo(&store.Record{Project: p.Project}).Sync(m.Ctx)
	boxtest.Must(t, err)
	return p
}

// modeOf says how the box's container shows a path of the project: "rw", "ro", "masked", or "copy" for a writable folder of its own.
func modeOf(t *testing.T, p *Plan, name string) string {
	t.Helper()
	specs, err := p.Specs(Image{}, Machine{})
	boxtest.Must(t, err)
	var top engine.Mount
	for _, m := range specs.Box.Mounts {
		if safefile.Within(filepath.Join(p.Project, name), m.Target) {
			top = m
		}
	}
	switch {
	case strings.HasPrefix(top.Source, p.Box.File(store.MaskFolder)):
		return "masked"
	case !top.Writable:
		return "ro"
	case top.Source != top.Target:
		return "copy"
	}
	return "rw"
}

func TestAccessSettingsBecomeMounts(t *testing.T) {
	m := boxtest.NewMachine(t)
	boxtest.Write(t, "src/key", "")
	boxtest.Write(t, "hooks/pre-commit", "")
	boxtest.Write(t, "../data/set", "")
	m.Commit(t)
	m.Git(t, "config", "core.hooksPath", "hooks")
	for _, tt := range []struct {
		flags settings.Settings
		want  string // of src, src/key, hooks, .git and ../data
	}{
		{settings.Settings{}, "rw rw copy copy ro"},
		{settings.Settings{Hide: []string{"**/key", "../data"}}, "rw masked copy copy masked"},
		{settings.Settings{Hide: []string{".git"}}, "rw rw ro masked ro"},
		{settings.Settings{Protect: []string{"src/key", "hooks/pre-commit"}}, "rw ro ro copy ro"},
		{settings.Settings{ReadOnly: new(true)}, "ro ro ro ro ro"},
		{settings.Settings{ReadOnly: new(true), Write: []string{"src", "hooks", "../data"}, Protect: []string{"src/key"}}, "rw ro ro ro rw"},
	} {
		tt.flags.Mounts = []string{"../data"}
		p := newPlan(t, m, tt.flags)
		boxtest.Must(t, p.FindAccess(m.Ctx))
		var got []string
		for _, name := range []string{"src", "src/key", "hooks", ".git", "../data"} {
			got = append(got, modeOf(t, p, name))
		}
		if strings.Join(got, " ") != tt.want || (len(p.WritableMounts()) > 0) != (got[4] == "rw") {
			t.Errorf("%+v: got %q and the writable mounts %q, want %q", settings.AccessRules(tt.flags), got, p.WritableMounts(), tt.want)
		}
	}
}

func TestAccessSettingsThatAreRefused(t *testing.T) {
	m := boxtest.NewMachine(t)
	boxtest.Must(t, os.Symlink(m.Host.Home, "out"))
	for want, flags := range map[string]settings.Settings{
		"name what to hide in it": {Hide: []string{"."}},
		"name that path":          {ReadOnly: new(true), Write: []string{"out/new"}},
	} {
		boxtest.WantHint(t, newPlan(t, m, flags).FindAccess(m.Ctx), want)
	}
}

func TestReplacedHookFolderNeedsARestart(t *testing.T) {
	m := boxtest.NewMachine(t)
	boxtest.Write(t, "hooks/pre-commit", "")
	m.Commit(t)
	m.Git(t, "config", "core.hooksPath", "hooks")
	p := newPlan(t, m, settings.Settings{})
	specs, err := p.Specs(Image{}, Machine{})
	rec := store.Record{Format: 1, Project: p.Project, Mounted: p.ProjectMounts(specs.Box)}
	boxtest.Must(t, errors.Join(err, disk.WriteJSON(p.Box.File(store.RecordFile), rec, safefile.Replace)))
	boxtest.Must(t, CheckGuards(m.Ctx, p.Box, p.Settings))
	boxtest.Must(t, errors.Join(os.Rename("hooks", "old"), os.Mkdir("hooks", 0o700)))
	boxtest.WantHint(t, CheckGuards(m.Ctx, p.Box, p.Settings), "your git obeys "+p.Project+"/hooks")
}

func TestMountPointsOfAWorktree(t *testing.T) {
	m := boxtest.NewMachine(t)
	boxtest.Write(t, "a/data/set", "")
	boxtest.Write(t, "../outside", "")
	p := newPlan(t, m, settings.Settings{Mounts: []string{"a/data", "../outside"}})
	if points := p.MountPoints(); len(points) > 0 {
		t.Errorf("a box in place has the mount points %v", points)
	}
	p.Files = disk.Resolve(t.TempDir())
	if points := p.MountPoints(); !slices.Equal(points, []standin.Point{{Path: "a/data", Folder: true}}) || p.CheckMountPoints() != nil {
		t.Errorf("got %v, %v", points, p.CheckMountPoints())
	}
	boxtest.Must(t, os.Symlink(".git", p.Files+"/a"))
	boxtest.WantHint(t, p.CheckMountPoints(), "symlink in its way")
}

func TestWriteFiles(t *testing.T) {
	m := boxtest.NewMachine(t)
	boxtest.Write(t, ".env", "")
	p := newPlan(t, m, settings.Settings{Hide: []string{".env"}, Pids: 100})
	boxtest.Must(t, p.FindAccess(m.Ctx))
	img := Image{Facts: store.Image{Account: store.Account{Name: "node-user", Home: "/home/node", Shell: "/bin/zsh"}}}
	specs, err := p.Specs(img, Machine{})
	boxtest.Must(t, err)
	run := NewRunning(img, []uint16{4873})
	run.Targets = Targets(specs.Box)
	for range 2 { // the second start finds the files of the first
		boxtest.Must(t, p.WriteFiles(img, engine.Info{UID: 7, GID: 8}, run, []string{"keys.test:11371"}))
	}

	for _, mount := range slices.Concat(specs.Box.Mounts, specs.Proxy.Mounts) {
		// Package egress writes the settings of git.
		if safefile.Within(mount.Source, p.Box.Dir()) && !disk.Exists(mount.Source) && filepath.Base(mount.Source) != paths.GitConfig {
			t.Errorf("%s is mounted, but was not made", mount.Source)
		}
	}
	for name, want := range map[string]string{ //nolint:gosec // The file has no password.
		"passwd": "\nnode-user:x:7:8::/home/node:/bin/zsh\n", "hosts": " keys.test\n", "bin/sudo": "box shell --name shop_1 --package",
	} {
		if text, err := os.ReadFile(p.Box.File(store.EtcFolder, name)); !strings.Contains(string(text), want) {
			t.Errorf("%s has %q, %v; want %q in it", name, text, err, want)
		}
	}
	var config guest.Config
	boxtest.Must(t, disk.ReadJSON(p.Box.File(store.EtcFolder, paths.GuestConfig), &config))
	var anchors []string
	for _, a := range config.Anchors {
		anchors = append(anchors, strings.TrimPrefix(a.Target, m.Host.Home))
	}
	if !slices.Equal(anchors, []string{"/shop", "/shop/.env", "/shop/.git"}) || config.Limits.Pids != 100 || !slices.Equal(config.Ports, []uint16{paths.ProxyPort, 4873}) {
		t.Errorf("the guest checks the mounts %q, and has the limits %+v and the ports %v", anchors, config.Limits, config.Ports)
	}
	if !slices.Contains(config.Targets, "/home/box") || slices.Contains(config.Targets, p.Project+"/.git") {
		t.Errorf("the mount points in the image are %q", config.Targets)
	}
	if info, err := os.Stat(p.Box.File(store.MaskFile)); err != nil || info.Mode() != 0 {
		t.Errorf("the mask is %v, %v", info, err)
	}
}
