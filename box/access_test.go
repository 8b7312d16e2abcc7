//go:build linux

package box

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"testing"
)

func TestBuildFiles(t *testing.T) {
	_, project := newTestHost(t)
	write(t, project+"/.env", "A=b")
	must(t, os.Symlink(".env", project+"/Dockerfile"))
	root, err := os.OpenRoot(project)
	must(t, err)
	defer root.Close()
	for pattern, want := range map[string]error{".env": fs.ErrNotExist, ".env.*": nil} {
		p := &plan{request: &request{project: project, settings: Settings{Hide: []string{pattern}}}, files: project}
		files, err := p.buildFiles(t.Context(), root)
		must(t, err)
		for _, name := range []string{".env", "Dockerfile"} {
			if _, err := fs.ReadFile(files, name); !errors.Is(err, want) {
				t.Errorf("%s, with %s hidden: got %v, want %v", name, pattern, err, want)
			}
		}
	}
}

func TestCheckMasks(t *testing.T) {
	h, project := newTestHost(t)
	write(t, project+"/.env", "A=b")
	c := &claim{state: state{h, "shop-1"}}
	p := &plan{request: &request{project: project, settings: Settings{Hide: []string{".env"}}}, files: project}
	must(t, errors.Join(c.makeFolders(), c.save(&record{Format: stateFormat, Project: project}), c.planAccess(t.Context(), p), c.saveRunning(newRunning(p, boxImage{}))))
	b := &Box{state: c.state, settings: p.settings}
	write(t, project+"/.env", "A=c")
	must(t, b.checkMasks(t.Context()))

	write(t, project+"/saved", "A=d")
	must(t, os.Rename(project+"/saved", project+"/.env"))
	wantProblem(t, b.checkMasks(t.Context()), "box stop shop-1")
}

func TestWritablePaths(t *testing.T) {
	for _, tt := range []struct {
		mount, write string
		want         []string
	}{
		{"/no/data:rw", "out", []string{"/no/data"}},
		{"/no/data", "no/data", nil},
		{"/no/data", "/no/data/out", []string{"/no/data/out"}},
		{"/no/data", "/no/data/*/out", []string{"/no/data"}},
		{"/no/data", "/no/*/out", []string{"/no/data"}},
		{"/no/data", "/no/database", nil},
		{"/no/data", "/no", nil},
	} {
		if got := (Settings{Mounts: []string{tt.mount}, Write: []string{tt.write}}).writablePaths(); !slices.Equal(got, tt.want) {
			t.Errorf("%s with %s: got %q, want %q", tt.mount, tt.write, got, tt.want)
		}
	}
}
