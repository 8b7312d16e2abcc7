//go:build linux

package boxtest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"box/box/internal/engine"
	"box/box/internal/host"
	"box/box/internal/self"
	"box/image"
)

// A Machine is a home folder with one project, and an engine on which boxes start.
type Machine struct {
	// Ctx leads to Engine. Pass it, or a context made from it, to every call.
	Ctx     context.Context
	Host    *host.Host
	Project string
	// Engine is a Podman that has the base image. Its Guest is [RunOnHost].
	Engine *Engine
}

// NewMachine also makes the project the current folder, and empties the environment. Only git
// and sh stay on PATH, so box finds no real engine, agent or package tool.
func NewMachine(t *testing.T) *Machine {
	t.Helper()
	self.MarkInitialized()
	tools := t.TempDir()
	for _, name := range []string{"git", "sh"} {
		program, err := exec.LookPath(name)
		Must(t, err)
		Must(t, os.Symlink(program, filepath.Join(tools, name)))
	}
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); name != "" && name != "TMPDIR" {
			t.Setenv(name, "") // restores the variable after the test
			Must(t, os.Unsetenv(name))
		}
	}
	t.Setenv("PATH", tools)
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")

	m := &Machine{Engine: NewEngine(engine.Podman)}
	m.Host, m.Project = NewHost(t)
	m.Ctx = Install(t.Context(), m.Engine)
	m.Engine.Guest, m.Engine.Print = RunOnHost, func(engine.Spec) string { return "{}" }
	m.Engine.Local[image.BaseTag()] = engine.Image{ID: ImageID("base")}
	Write(t, m.Host.Home+"/.gitconfig", "[user]\nname = Ann\nemail = ann@example.test\n[init]\ndefaultBranch = main\n[maintenance]\nauto = false\n")
	t.Chdir(m.Project)
	t.Cleanup(m.Engine.Crash)
	return m
}

// Git runs the host's git in the project, and returns its output without the last newline.
func (m *Machine) Git(t *testing.T, args ...string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "git", append([]string{"-C", m.Project}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("git %q: %v: %s", args, err, out)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Commit makes the project a repository if it isn't one, and commits all its files.
func (m *Machine) Commit(t *testing.T) {
	t.Helper()
	m.Git(t, "init", "--quiet", "--template=")
	m.Git(t, "add", "--all")
	m.Git(t, "commit", "--quiet", "--allow-empty", "--message", "from the host")
}
