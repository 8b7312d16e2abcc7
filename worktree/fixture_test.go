//go:build linux

package worktree

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// fixture is a home folder with a project in it, and one box of that project.
type fixture struct {
	Private
	t       *testing.T
	home    string
	layout  Layout
	gitRuns int
}

// helpers are shell functions for the scripts of a test.
const helpers = `commit() { echo "$1" >"$1"; git add "$1"; git commit -qm "$1"; }
repo() { git init -q "$@"; commit one; commit two; }
subjects() { git log --topo-order --format=%s "$@" | xargs; }
`

// newFixture runs script in the empty project.
func newFixture(t *testing.T, script string) *fixture {
	t.Helper()
	git, err := exec.LookPath("git")
	if err != nil {
		t.Skip("needs git")
	}
	home, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "GIT_") || name == "EMAIL" {
			t.Setenv(name, "")
			must(t, os.Unsetenv(name))
		}
	}
	t.Setenv("HOME", home)
	t.Setenv("XDG_CONFIG_HOME", home+"/.config")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	must(t, os.WriteFile(home+"/.gitconfig", []byte(
		"[user]\nname = Ada\nemail = ada@example.com\n[init]\ndefaultBranch = main\n[protocol \"file\"]\nallow = always\n"+
			"[maintenance]\nauto = false\n"), 0o600))
	f := &fixture{t: t, home: home}
	f.Private = Private{Project: home + "/project", Dir: home + "/state", Git: func() (string, error) {
		f.gitRuns++
		return git, nil
	}}
	f.Filter = testFilter
	must(t, os.Mkdir(f.Project, 0o700))
	f.host(script)
	return f
}

func noGit() (string, error) { return "", errors.New("no git") }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %#v, want %#v", got, want)
	}
}

func (f *fixture) shell(script string, wrapper ...string) string {
	f.t.Helper()
	wrapper = append(wrapper, "sh", "-ec", helpers+script)
	cmd := exec.CommandContext(f.t.Context(), wrapper[0], wrapper[1:]...)
	cmd.Dir = f.Project
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + f.home, "GIT_CONFIG_NOSYSTEM=1", "LC_ALL=C"}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s%s", script, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (f *fixture) host(script string) string {
	f.t.Helper()
	return f.shell(script)
}

func (f *fixture) sync() {
	f.t.Helper()
	var err error
	f.layout, err = f.Sync(f.t.Context())
	must(f.t, err)
}

// box syncs, then runs script on the private directory without mounting it.
func (f *fixture) box(script string) string {
	f.t.Helper()
	f.sync()
	var objects []string
	for _, m := range f.layout.Mounts {
		if strings.HasPrefix(m.Target, "/.box/objects/") {
			objects = append(objects, m.Source)
		}
	}
	return f.shell(script, "env", "GIT_DIR="+f.dir().GitDir(), "GIT_WORK_TREE="+f.Project,
		"GIT_ALTERNATE_OBJECT_DIRECTORIES="+strings.Join(objects, ":"))
}

// mounted syncs, then runs script with the layout really mounted. Its output
// includes stderr.
func (f *fixture) mounted(script string) string {
	f.t.Helper()
	if exec.CommandContext(f.t.Context(), "bwrap", "--ro-bind", "/", "/", "true").Run() != nil {
		f.t.Skip("needs bubblewrap")
	}
	f.sync()
	args := []string{"bwrap", "--dev", "/dev", "--tmpfs", "/tmp", "--unshare-net"}
	git, _ := exec.LookPath("git")
	for _, dir := range []string{"/usr", "/bin", "/lib", "/lib64", "/proc", filepath.Dir(filepath.Dir(git)) + "/.", f.home + "/.gitconfig"} {
		if dir != "//." {
			args = append(args, "--ro-bind-try", dir, dir)
		}
	}
	onHost, inBox := testFilter()
	args = append(args, "--ro-bind", onHost[0], inBox[0], "--bind", f.Files(), f.Project)
	for _, m := range f.layout.Mounts {
		flag := "--ro-bind"
		if m.Writable {
			flag = "--bind"
		}
		args = append(args, flag, m.Source, m.Target)
	}
	return f.shell("exec 2>&1\n"+script, args...)
}

func (f *fixture) wantCommits(want int) {
	f.t.Helper()
	got, err := f.Commits(f.t.Context())
	must(f.t, err)
	equal(f.t, got, want)
}

func (f *fixture) wantStatus(want Status) {
	f.t.Helper()
	got, err := f.Status(f.t.Context())
	must(f.t, err)
	equal(f.t, got, want)
}

// wantNotice checks the notices of the last Sync. An empty text means no notice.
func (f *fixture) wantNotice(text string) {
	f.t.Helper()
	got := strings.Join(f.layout.Notices, "\n")
	if !strings.Contains(got, text) || text == "" && got != "" {
		f.t.Errorf("notices are %q, want %q", got, text)
	}
}

// newBox is a fixture whose box has a name, and so refs and a pin.
func newBox(t *testing.T, script string) *fixture {
	t.Helper()
	f := newFixture(t, script)
	f.Name = "b"
	return f
}

func newWorktree(t *testing.T, script string) *fixture {
	t.Helper()
	f := newBox(t, script)
	f.Worktree = true
	must(t, f.AddWorktree(t.Context(), ""))
	return f
}

// eachKind runs a test in place and with a worktree.
func eachKind(t *testing.T, script string, test func(*testing.T, *fixture)) {
	t.Run("in place", func(t *testing.T) { test(t, newBox(t, script)) })
	t.Run("worktree", func(t *testing.T) { test(t, newWorktree(t, script)) })
}

// run simulates a whole command in the box. It returns Collect's notices.
func (f *fixture) run(script string) string {
	f.t.Helper()
	f.mounted(script)
	return f.collect()
}

func (f *fixture) collect() string {
	f.t.Helper()
	notices, err := f.Collect(f.t.Context())
	must(f.t, err)
	return strings.Join(notices, "\n")
}

// wantHistory checks the subjects of the box's commits, newest first.
func (f *fixture) wantHistory(subjects string, waiting bool) {
	f.t.Helper()
	history, err := f.History(f.t.Context())
	must(f.t, err)
	var got []string
	for _, c := range history.Commits {
		got = append(got, c.Subject)
	}
	equal(f.t, strings.Join(got, " "), subjects)
	equal(f.t, history.Waiting, waiting)
}

func (f *fixture) discard() string {
	f.t.Helper()
	kept, err := f.Discard(f.t.Context())
	must(f.t, err)
	return strings.Join(kept, " ")
}

func (f *fixture) merge(want int) {
	f.t.Helper()
	got, err := f.Merge(f.t.Context())
	must(f.t, err)
	equal(f.t, got, want)
}

func contains(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %q, want it to contain %q", got, want)
	}
}
