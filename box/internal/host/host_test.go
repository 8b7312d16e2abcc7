//go:build linux

package host_test

import (
	"os"
	"path/filepath"
	"testing"

	"box/box/internal/boxtest"
)

func TestRefusedProjects(t *testing.T) {
	h, project := boxtest.NewHost(t)
	boxtest.Must(t, h.CheckProject(project))
	for dir, want := range map[string]string{
		h.Home: "is your home", filepath.Dir(h.Home): "holds your home", "/": "holds your home",
		h.Home + "/.config": "box's own", h.StateDir + "/a/home": "box's own", "/etc": "has its own", project + "/gone": "is gone",
	} {
		boxtest.WantHint(t, h.CheckProject(dir), want)
	}
}

func TestHostProgramsNeverComeFromAProject(t *testing.T) {
	h, project := boxtest.NewHost(t)
	h.SetProject(project)
	for _, dir := range []string{project + "/bin", h.Home + "/bin", h.Home + "/links"} {
		boxtest.Must(t, os.MkdirAll(dir, 0o700))
	}
	for _, dir := range []string{project, h.Home} {
		boxtest.Must(t, os.WriteFile(dir+"/bin/tool", nil, 0o700)) //nolint:gosec // It must be executable.
	}
	boxtest.Must(t, os.Symlink(project+"/bin/tool", h.Home+"/links/tool"))
	t.Chdir(project)
	t.Setenv("PATH", "bin:"+project+"/bin:"+h.Home+"/links:"+h.Home+"/bin")
	if got, err := h.LookPath("tool"); got != h.Home+"/bin/tool" {
		t.Errorf("got %q, %v", got, err)
	}
}
