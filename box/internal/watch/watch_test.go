//go:build linux

package watch

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// settled returns the mark that f has once its watches are in place.
func settled(f *Folder) string {
	f.Mark()
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.complete {
		return ""
	}
	return f.mark
}

func TestEveryChangeGivesANewMark(t *testing.T) {
	dir := t.TempDir()
	shell(t, dir, "mkdir -p .git a/b/.git ../outside/deep; touch a/b/file; ln -s ../outside link")
	f := &Folder{Path: dir}
	for _, script := range []string{
		"echo x >>a/b/file", "chmod +x a/b/file", "touch -d yesterday a/b/file", ": <>a/b/file", "ln a/b/file a/b/.git/alias", "echo x >a/b/.git/alias",
		"mv a/b/file a/file", "rm a/file", "mkdir -p new/deep", "touch new/deep/file", "mv ../outside moved", "touch moved/deep/file",
		"for i in $(seq 20000); do : >a/$i; done; mkdir a/late", "touch a/late/file", `mv "$PWD" ../old; mkdir "$PWD"`, "touch file",
	} {
		before := settled(f)
		shell(t, dir, "ls -R . >/dev/null; touch .git/index || :; touch link/file 2>/dev/null || :")
		if got := f.Mark(); got != before || got == "" {
			t.Fatalf("before %q: the mark went from %q to %q with no change", script, before, got)
		}
		if shell(t, dir, script); f.Mark() == before || settled(f) == before {
			t.Errorf("missed %q", script)
		}
	}
}

func TestNoMarkWithoutCertainty(t *testing.T) {
	tooDeep := t.TempDir()
	shell(t, tooDeep, "mkdir -p $(printf 'd/%.0s' $(seq 600))")
	for _, dir := range []string{"/proc/sys", tooDeep, filepath.Join(t.TempDir(), "missing")} {
		f := &Folder{Path: dir}
		if mark := settled(f) + f.Mark(); mark != "" {
			t.Errorf("%s has the mark %q", dir, mark)
		}
	}
}

func TestAsk(t *testing.T) {
	f, socket := &Folder{Path: t.TempDir()}, filepath.Join(t.TempDir(), "socket")
	want, stop := settled(f), f.Serve(socket)
	if got := Ask(socket); got != want || got == "" {
		t.Errorf("got %q, want %q", got, want)
	}
	stop()
	if got := Ask(socket) + Ask(os.DevNull); got != "" {
		t.Errorf("with nobody to ask, got %q", got)
	}
}
