//go:build linux

package box

import (
	"testing"

	"box/box/internal/engine"
	"box/devcontainer"
)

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
		r := &request{project: "/home/u/shop", dev: &definition{Config: config}}
		mounts := []engine.Mount{{Source: "/data", Target: "/data"}}
		w, _ := r.workspace(mounts)
		if moved := w.Mount != mount; w.Folder != want || moved != (len(r.omissions(mounts)) == 1) {
			t.Errorf("%s gives %+v, omitting %v", mount, w, r.omissions(mounts))
		}
	}
}
