//go:build linux

package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"testing"

	"box/box/internal/boxtest"
	"box/box/internal/engine"
	"box/box/internal/settings"
	"box/box/internal/store"
	"box/devcontainer"
	"box/worktree/safefile"
)

func TestVisibleFiles(t *testing.T) {
	_, project := boxtest.NewHost(t)
	boxtest.Write(t, project+"/.env", "A=b")
	boxtest.Must(t, os.Symlink(".env", project+"/Dockerfile"))
	for pattern, want := range map[string]error{".env": fs.ErrNotExist, ".env.*": nil} {
		p := &Plan{Project: project, Files: project, Settings: settings.Settings{Hide: []string{pattern}}}
		for _, name := range []string{".env", "Dockerfile"} {
			err := p.WithVisibleFiles(t.Context(), func(files fs.FS) error {
				_, err := fs.ReadFile(files, name)
				return err
			})
			if !errors.Is(err, want) {
				t.Errorf("%s, with %s hidden: got %v, want %v", name, pattern, err, want)
			}
		}
	}
}

func TestSealSubmounts(t *testing.T) {
	const dir = "/data"
	points := []string{dir, dir + "/disk", dir + "/hidden/disk", dir + "/project/disk"}
	submounts := func(top string) []string {
		return slices.DeleteFunc(slices.Clone(points), func(point string) bool { return !safefile.Within(point, top) })
	}
	mounts := []engine.Mount{{Source: dir, Target: "/m"}, {Source: "/empty", Target: "/m/hidden"}, {Source: dir + "/project", Target: "/m/project", Writable: true}}
	want := []engine.Mount{mounts[0], {Source: dir + "/disk", Target: "/m/disk"}, mounts[1], mounts[2]}
	if got := sealSubmounts(mounts, submounts); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestSecondPath(t *testing.T) {
	for mount, want := range map[string]string{
		"/workspaces/shop": "/workspaces/shop/web",
		"/home/u/shop2":    "/home/u/shop2/web",
		"/home/u/shop":     "/home/u/shop/web",
		"/home/u/shop/sub": "/home/u/shop/web",
		"/home/u":          "/home/u/shop/web",
		"/home/box/shop":   "/home/u/shop/web",
		"/data/shop":       "/home/u/shop/web",
	} {
		config := &devcontainer.Config{Workspace: devcontainer.Workspace{Mount: mount, Folder: mount + "/web"}}
		p := &Plan{Project: "/home/u/shop", Dev: &settings.Definition{Config: config}, Mounts: []engine.Mount{{Source: "/data", Target: "/data"}}}
		w := p.Workspace(Image{})
		if moved := w.Mount != mount; w.Folder != want || moved != (len(p.Unsupported()) == 1) {
			t.Errorf("%s gives %+v, omitting %v", mount, w, p.Unsupported())
		}
	}
}

func TestCheckGuards(t *testing.T) {
	h, project := boxtest.NewHost(t)
	boxtest.Write(t, project+"/.env", "A=b")
	p := &Plan{Box: store.Box{Host: h, Name: "shop-1"}, Project: project, Files: project, Settings: settings.Settings{Hide: []string{".env"}}}
	boxtest.Write(t, p.Box.File(store.RecordFile), `{"format": 1, "project": "`+project+`"}`)
	boxtest.Must(t, p.FindAccess(t.Context()))
	boxtest.Must(t, p.Box.SaveRunning(&store.Running{Access: p.Access}))
	boxtest.Write(t, project+"/.env", "A=c")
	boxtest.Must(t, CheckGuards(t.Context(), p.Box, p.Settings))
	boxtest.Write(t, project+"/saved", "A=d")
	boxtest.Must(t, os.Rename(project+"/saved", project+"/.env"))
	boxtest.WantHint(t, CheckGuards(t.Context(), p.Box, p.Settings), "box stop shop-1")
}
