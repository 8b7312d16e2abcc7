//go:build linux

package mountlog

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"box/box/internal/disk"
	"box/box/internal/repos"
	"box/box/internal/runs"
)

// A world is a folder with the mount m, which holds the project m/p.
type world struct {
	*testing.T
	top   string
	log   Log
	seals []repos.Seal
}

func newWorld(t *testing.T, script string) *world {
	t.Helper()
	w := &world{T: t, top: disk.Resolve(t.TempDir())}
	w.log = Log{Dir: t.TempDir(), Project: w.top + "/m/p", Masked: []string{w.top + "/m/secret"}}
	w.sh("mkdir -p m/p; " + script)
	return w
}

// sh keeps the script's time stamps apart from what comes before and after.
func (w *world) sh(script string) {
	w.Helper()
	tick := func() {
		for was := runs.Now(); runs.Now() <= was+10e6; {
			time.Sleep(time.Millisecond)
		}
	}
	tick()
	cmd := exec.CommandContext(w.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = w.top, []string{"PATH=" + os.Getenv("PATH")}
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%v: %s", err, out)
	}
	tick()
}

func (w *world) run(mounts, script string) {
	w.Helper()
	var sources []string
	for mount := range strings.FieldsSeq(mounts) {
		sources = append(sources, filepath.Join(w.top, mount))
	}
	if err := w.log.Begin(w.Context(), sources, w.seals); err != nil {
		w.Fatal(err)
	}
	w.sh(script)
	if err := w.log.End(w.Context()); err != nil {
		w.Fatal(err)
	}
}

// expect takes changes as STATUS:PATH, with ! for a risk, after "large" for such a mount.
func (w *world) expect(want string) {
	w.Helper()
	reports, err := w.log.Changes(w.Context())
	var got []string
	for _, r := range reports {
		if r.Large {
			got = append(got, "large")
		}
		for _, c := range r.Changes {
			got = append(got, fmt.Sprint(c.Status, ":", c.Path[len(w.top)+1:], map[bool]string{true: "!"}[c.Risk != ""]))
		}
	}
	if err != nil || strings.Join(got, " ") != want {
		w.Errorf("got %q and %v, want %q", got, err, want)
	}
}

const (
	before = "mkdir m/d; for f in edited d/gone same secret; do echo old >m/$f; done; "
	during = "echo new >>m/edited; rm m/d/gone; echo new >m/Makefile; mkdir -p m/.git m/d/n/.git; echo new >m/p/Makefile; echo new >m/secret; "
	// data is more than a mount may start with, and takes no space.
	data = "truncate -s 60M m/data; "
)

func TestSmallMount(t *testing.T) {
	w := newWorld(t, before)
	w.run("m m/d", during)
	w.sh("echo user >m/same")
	w.run("", "true")
	w.expect("added:m/Makefile! deleted:m/d/gone added:m/d/n/.git! modified:m/edited added:m/.git!")

	// A commit of the user's there starts afresh.
	w.sh("mkdir m/.git/logs; echo commit >m/.git/logs/HEAD")
	w.expect("")
}

func TestLargeMount(t *testing.T) {
	w := newWorld(t, before+data)
	w.run("m", during+"mkdir -p m/node_modules/x; touch m/node_modules/x/index.js")
	w.sh("echo user >m/same")
	w.expect("large modified:m/ added:m/.git! added:m/Makefile! modified:m/d/ added:m/d/n/.git! modified:m/edited added:m/node_modules/!")
	if copies, _ := filepath.Glob(w.log.Dir + "/*/" + recordsFolder); len(copies) > 0 {
		t.Errorf("it has records in %s", copies)
	}
}

func TestSealedRepository(t *testing.T) {
	for script, prefix := range map[string]string{"": "", data: "large "} {
		w := newWorld(t, script+"mkdir -p m/users/.git m/new")
		seal := func(dir string) {
			path := filepath.Join(w.top, dir, ".git")
			w.seals = append(w.seals, repos.Seal{Path: path, Identity: disk.Identity(path)})
		}
		seal("m/users")
		w.run("m", "touch m/users/.git/index; mkdir m/new/.git") // the first stands for the user's git status
		seal("m/new")
		w.run("m", "true")
		if prefix != "" {
			prefix += "modified:m/new/ "
		}
		w.expect(prefix + "added:m/new/.git!")
	}
}

func TestFileMaskedAfterItChanged(t *testing.T) {
	w := newWorld(t, before)
	w.run("m", "echo new >m/edited")
	w.log.Masked = []string{w.top + "/m/edited"}
	w.expect("modified:m/edited")
}

func TestMountThatGrows(t *testing.T) {
	w := newWorld(t, before)
	w.run("m", "echo new >>m/edited")
	w.run("m", "truncate -s 60M m/d/1 m/d/2 m/d/3")
	w.expect("large modified:m/d/ added:m/d/1 added:m/d/2 added:m/d/3 modified:m/edited")
}

func TestFileAndMountInTheProject(t *testing.T) {
	w := newWorld(t, before+"mkdir m/p/out")
	w.run("m/edited m/p/out", during+"touch m/p/out/new")
	w.expect("modified:m/edited added:m/p/out/new")
}

func TestGitApplyPassesOverThePatch(t *testing.T) {
	// As changed lines, these look like the header of a patch.
	w := newWorld(t, "echo '-- a/x' >m/file")
	w.run("m", `printf '++ b/x\n@@ -0,0 +1 @@\ndiff --git a/x b/x\n' >m/file; printf '\0' >m/binary`)
	patch := bytes.NewBufferString("--- /dev/null\n+++ b/real\n@@ -0,0 +1 @@\n+text\n")
	if err := w.log.Patch(t.Context(), patch); err != nil || !strings.Contains(patch.String(), "\n--- a/x\n+++ b/x\n") {
		t.Fatalf("got %v and\n%s", err, patch)
	}
	if err := os.WriteFile(w.top+"/patch", patch.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	w.sh(`cd m/p; git apply ../../patch; test "$(ls)" = real`)
}
