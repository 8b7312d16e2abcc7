//go:build linux

package engine

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestFindSteps(t *testing.T) {
	proc := t.TempDir()
	for name, namespaces := range map[string]struct{ net, pid string }{
		"1":    {"host-net", "host-pid"},
		"20":   {"held-net", "held-pid"}, // the holder
		"21":   {"held-net", "held-pid"}, // and its child
		"30":   {"held-net", "step-pid"},
		"31":   {"held-net", "step-pid"},
		"40":   {"other-net", "other-pid"},
		"50":   {"held-net", "gone/pid"},
		"self": {"held-net", "step-pid"},
	} {
		dir := filepath.Join(proc, name)
		_ = os.WriteFile(filepath.Join(proc, namespaces.pid), nil, 0o600)
		if err := errors.Join(
			os.WriteFile(filepath.Join(proc, namespaces.net), nil, 0o600),
			os.MkdirAll(dir+"/ns", 0o700),
			os.Symlink("../../"+namespaces.net, dir+"/ns/net"),
			os.Symlink("../../"+namespaces.pid, dir+"/ns/pid"),
			os.WriteFile(dir+"/mountinfo", []byte("1 2 0:3 /overlay-containers/id"+name+"/userdata/hostname /etc/hostname\n"), 0o600),
		); err != nil {
			t.Fatal(err)
		}
	}

	steps, err := findSteps(proc, 20, "id20")
	if err != nil {
		t.Fatal(err)
	}
	defer steps.close()
	if got := steps.list(); !slices.Equal(got, []int{30, 31}) {
		t.Errorf("the steps are %v", got)
	}
	for _, pid := range []int{1, 40, 99} {
		if _, err := findSteps(proc, pid, "id20"); err == nil {
			t.Errorf("took process %d for the holder", pid)
		}
	}
}
