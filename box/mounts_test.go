//go:build linux

package box

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"box/box/internal/engine"
)

func TestRefusedProjects(t *testing.T) {
	h, project := newTestHost(t)
	must(t, h.checkProject(project))
	for dir, want := range map[string]string{
		h.home: "is your home", filepath.Dir(h.home): "holds your home", "/": "holds your home",
		h.home + "/.config": "box's own", h.stateDir + "/a/home": "box's own", "/etc": "has its own", project + "/gone": "is gone",
	} {
		wantProblem(t, h.checkProject(dir), want)
	}
}

func TestUserMounts(t *testing.T) {
	h, project := newTestHost(t)
	write(t, h.home+"/data/file", "")
	write(t, project+"/.git/config", "")
	for link, target := range map[string]string{
		h.home + "/mine": "data", project + "/planted": "../data", h.home + "/via": "shop/planted", h.home + "/home": ".",
	} {
		must(t, os.Symlink(target, link))
	}

	got, err := h.userMounts(project, []string{h.home + "/mine:rw"})
	if want := []engine.Mount{{Source: h.home + "/data", Target: h.home + "/mine", Writable: true}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for path, want := range map[string]string{
		project + "/planted": "symlink", project + "/planted/file": "symlink", h.home + "/via": "symlink",
		h.home + "/home": "home folder", project + "/.git/config": ".git", project: "is the project",
		"/dev/null": "device", h.home + "/missing": "no such",
	} {
		_, err := h.userMounts(project, []string{path})
		wantProblem(t, err, want)
	}
}

func TestSealSubmounts(t *testing.T) {
	dir := t.TempDir()
	points := []string{dir, dir + "/disk", dir + "/hidden/disk", dir + "/project/disk"}
	for _, point := range points {
		must(t, os.MkdirAll(point, 0o700))
	}
	mounts := []engine.Mount{{Source: dir, Target: "/m"}, {Source: "/empty", Target: "/m/hidden"}, {Source: dir + "/project", Target: "/m/project", Writable: true}}
	want := []engine.Mount{mounts[0], {Source: dir + "/disk", Target: "/m/disk"}, mounts[1], mounts[2]}
	if got := sealSubmounts(mounts, points); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestHostProgramsNeverComeFromAProject(t *testing.T) {
	h, project := newTestHost(t)
	h.project = project
	for _, dir := range []string{project + "/bin", h.home + "/bin", h.home + "/links"} {
		must(t, os.MkdirAll(dir, 0o700))
	}
	for _, dir := range []string{project, h.home} {
		must(t, os.WriteFile(dir+"/bin/tool", nil, 0o700)) //nolint:gosec // It must be executable.
	}
	must(t, os.Symlink(project+"/bin/tool", h.home+"/links/tool"))
	t.Chdir(project)
	t.Setenv("PATH", "bin:"+project+"/bin:"+h.home+"/links:"+h.home+"/bin")
	if got, err := h.lookPath("tool"); got != h.home+"/bin/tool" {
		t.Errorf("got %q, %v", got, err)
	}
}
