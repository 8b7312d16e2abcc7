//go:build linux

package store

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"box/box/internal/access"
	"box/box/internal/boxtest"
	"box/box/internal/disk"
	"box/box/internal/settings"
)

func TestBoxThatComesAndGoesIsNeverDamaged(t *testing.T) {
	h, project := boxtest.NewHost(t)
	s, draft, trash := Box{h, "shop-1"}, Box{h, draftName}, Box{h, ".removed-" + "shop-1"}
	var done atomic.Bool
	var readers sync.WaitGroup
	defer readers.Wait()
	defer done.Store(true)
	for range 4 {
		readers.Go(func() {
			for !done.Load() {
				if _, err := s.Load(); err != nil && !errors.Is(err, ErrNotFound) {
					t.Error(err)
					return
				}
			}
		})
	}
	for range 200 {
		boxtest.Write(t, draft.File(RecordFile), `{"format": 1, "project": "`+project+`"}`)
		boxtest.Must(t, os.Rename(draft.Dir(), s.Dir()))
		boxtest.Must(t, os.Rename(s.Dir(), trash.Dir()))
		boxtest.Must(t, os.RemoveAll(trash.Dir()))
	}
}

func TestBoxWithoutItsRecordIsDamaged(t *testing.T) {
	h, _ := boxtest.NewHost(t)
	empty, dangling := Box{h, "empty"}, Box{h, "dangling"}
	boxtest.Must(t, os.MkdirAll(empty.Dir(), 0o700))
	boxtest.Must(t, os.Symlink("nowhere", dangling.Dir()))
	for _, s := range []Box{empty, dangling} {
		_, err := s.Load()
		boxtest.WantHint(t, err, "is damaged")
	}
}

func TestNames(t *testing.T) {
	for name, ok := range map[string]bool{
		"shop-1": true, "A_b": true, "proxy": true,
		"": false, "-a": false, ".new": false, "a.b": false, "a/b": false, "a b": false, "é": false, "a-proxy": false, strings.Repeat("a", 61): false,
	} {
		if err := CheckName(name); (err == nil) != ok {
			t.Errorf("CheckName(%q) = %v", name, err)
		}
	}
	for project, want := range map[string]string{"/a/Shop": "shop-", "/a/my.app (2)": "my-app-2-", "/a/项目": "project-", "/a/_x": "x-"} {
		if got := NamePrefix(project); got != want || CheckName(got+"1") != nil {
			t.Errorf("NamePrefix(%q) = %q, want %q", project, got, want)
		}
	}
}

func TestHidesInMount(t *testing.T) {
	top := disk.Resolve(t.TempDir())
	if err := os.Mkdir(top+"/lib", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("lib", top+"/link"); err != nil {
		t.Fatal(err)
	}
	rec := Record{
		Project:  top + "/p",
		Settings: settings.Settings{Mounts: []string{top + "/link:rw"}, Hide: []string{top + "/link/*.pem", "../lib/.env", "key"}},
		Hidden:   []access.Place{{Source: top + "/lib/private"}},
	}
	for name, want := range map[string]bool{"new.pem": true, ".env": true, "private/a": true, "key": false, "a/b.pem": false} {
		if got := rec.Hides(top + "/lib/" + name); got != want {
			t.Errorf("Hides(%s) = %v, want %v", name, got, want)
		}
	}
}

func TestLoadRefuses(t *testing.T) {
	h, _ := boxtest.NewHost(t)
	b := Box{h, "a"}
	boxtest.Write(t, b.Repo(&Record{Worktree: true}).Files()+"/work", "")
	for text, want := range map[string]string{
		`{"format": 2, "project": 5}`:     "upgrade box",
		`{"format": 1, "project": "rel"}`: "is incomplete",
		`{"project": "/shop"}`:            "is incomplete",
		`{"format": 1,`:                   "copy what you need from " + b.File(RepoFolder, "files"),
	} {
		boxtest.Write(t, b.File(RecordFile), text)
		boxtest.WantHint(t, b.WithLock(t.Context(), func(*LockedBox) error { return nil }), want)
	}
}

func TestProtects(t *testing.T) {
	rec := Record{
		Project:  "/sh[o]p",
		Settings: settings.Settings{Protect: []string{"tests"}, Hide: []string{"**/*.key"}},
		Hidden:   []access.Place{{Target: "/sh[o]p/linked"}, {Target: "/sh[o]p/.git", Kind: access.Private}, {Target: "/sh[o]p2/a"}},
		Mounted:  []ProjectMount{{Target: "/sh[o]p", Writable: true}, {Target: "/sh[o]p/data"}, {Target: "/sh[o]p/data/out", Writable: true}},
	}
	for name, want := range map[string]bool{
		"main.go": false, "tests/new": true, "tests2": false, "a/new.key": true, "linked/a": true, "data/a": true, "data/out/a": false, "../other": true,
	} {
		if got := rec.Protects(name); got != want {
			t.Errorf("Protects(%s) = %v", name, got)
		}
	}
	if got := ProjectPaths(rec.Project, rec.Hidden); !slices.Equal(got, []string{"linked"}) {
		t.Errorf("the project's hidden files are %q", got)
	}
	if !new(Record).Protects("main.go") {
		t.Error("a box that has had no mounts could write a file")
	}
}
