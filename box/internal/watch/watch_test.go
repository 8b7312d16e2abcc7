//go:build linux

package watch

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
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
	f.Since("")
	f.mu.Lock()
	complete := f.complete
	if f.mu.Unlock(); !complete {
		return ""
	}
	mark, _, _ := f.Since("")
	return mark
}

func TestEveryChangeIsSeen(t *testing.T) {
	const unsure = "it can't tell"
	dir := t.TempDir()
	shell(t, dir, "mkdir -p .git a/b/.git ../outside/deep; touch a/b/file; ln -s ../outside link")
	f := &Folder{Path: dir}
	for _, tt := range []struct{ script, want string }{
		{"echo x >>a/b/file", "/a/b/"}, {"chmod +x a/b/file", "/a/b/"}, {"touch -d yesterday a/b/file", "/a/b/"}, {": <>a/b/file", "/a/b/"},
		{"ln a/b/file a/b/.git/alias", "/a/b/.git/"}, {"echo x >a/b/.git/alias", "/a/b/.git/"},
		{"mv a/b/file a/file", "/a/ /a/b/"}, {"rm a/file", "/a/"},
		{"mkdir -p new/deep", unsure}, {"touch new/deep/file", "/new/deep/"},
		{"mv ../outside moved", unsure}, {"touch moved/deep/file", "/moved/deep/"},
		{"for i in $(seq $(cat /proc/sys/fs/inotify/max_queued_events)); do : >a/file; done; mkdir a/late", unsure}, {"touch a/late/file", "/a/late/"},
		{`mv "$PWD" ../old; mkdir "$PWD"`, unsure}, {"touch file", "/"},
	} {
		before := settled(f)
		since := func() string {
			_, folders, sure := f.Since(before)
			if !sure {
				return unsure
			}
			for i := range folders {
				folders[i] = "/" + folders[i]
			}
			return strings.Join(slices.Sorted(slices.Values(folders)), " ")
		}
		if shell(t, dir, "ls -R . >/dev/null; touch .git/index || :; touch link/file || :"); since() != "" {
			t.Fatalf("before %q, with no change: %s", tt.script, since())
		}
		shell(t, dir, tt.script)
		for range 2 { // also once any new folder has its watch
			if got := since(); got != tt.want {
				t.Errorf("after %q: got %q, want %q", tt.script, got, tt.want)
			}
			settled(f)
		}
	}
}

func TestNoMarkWithoutCertainty(t *testing.T) {
	tooDeep := t.TempDir()
	shell(t, tooDeep, "mkdir -p $(printf 'd/%.0s' $(seq 600))")
	for _, dir := range []string{"/proc/sys", tooDeep, filepath.Join(t.TempDir(), "missing")} {
		if mark := settled(&Folder{Path: dir}); mark != "" {
			t.Errorf("%s has the mark %q", dir, mark)
		}
	}
}

func TestAsk(t *testing.T) {
	f, socket := &Folder{Path: t.TempDir()}, filepath.Join(t.TempDir(), "socket")
	shell(t, f.Path, `mkdir "$(printf '\377')"`)
	before, stop := settled(f), f.Serve(socket)
	shell(t, f.Path, `touch "$(printf '\377')/file"`)
	// A busy machine may miss the deadline, and then the answer is rightly unsure.
	mark, folders, sure := Ask(socket, before)
	for tries := 0; !sure && tries < 100; tries++ {
		mark, folders, sure = Ask(socket, before)
	}
	if mark == before || !slices.Equal(folders, []string{"\xff/"}) || !sure {
		t.Errorf("got %q, %q, %v", mark, folders, sure)
	}
	stop()
	if mark, _, sure := Ask(socket, mark); mark != "" || sure {
		t.Errorf("with nobody to ask, got %q, %v", mark, sure)
	}
}
