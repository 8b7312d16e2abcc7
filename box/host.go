//go:build linux

package box

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"box/box/internal/disk"
	"box/box/internal/engine"
)

// host is this machine as the user has set it up. Its paths have no symlinks.
type host struct {
	home                          string
	stateDir, configDir, cacheDir string

	// project is the current one, which may have no box yet.
	project string
	// untrusted lists the folders that a box can write to, or could.
	untrusted func() []string
	// readOnly means that no answer is remembered.
	readOnly bool
}

func newHost() (*host, error) {
	home, err := os.UserHomeDir()
	if err != nil || !filepath.IsAbs(home) {
		return nil, problem("set HOME to your home folder", "HOME is not an absolute path")
	}
	xdg := func(variable, fallback string) string {
		dir := os.Getenv(variable)
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(home, fallback)
		}
		return disk.Resolve(filepath.Join(dir, "box"))
	}
	h := &host{
		home:      disk.Resolve(home),
		stateDir:  xdg("XDG_STATE_HOME", ".local/state"),
		configDir: xdg("XDG_CONFIG_HOME", ".config"),
		cacheDir:  xdg("XDG_CACHE_HOME", ".cache"),
	}
	h.untrusted = sync.OnceValue(h.findUntrusted)
	return h, nil
}

func (h *host) configFile() string { return filepath.Join(h.configDir, "config.json") }

// ownDirs are the folders that decide what boxes may do.
func (h *host) ownDirs() []string { return []string{h.stateDir, h.configDir, h.cacheDir} }

func (h *host) findUntrusted() []string {
	dirs := []string{h.stateDir}
	project := h.project
	if project == "" {
		project, _ = h.currentProject("")
	}
	if project != "" && h.checkProject(project) == nil {
		dirs = append(dirs, project)
	}
	for _, s := range h.states() {
		if rec, err := s.load(); err == nil {
			dirs = append(dirs, rec.Project)
			dirs = append(dirs, rec.Settings.writablePaths()...)
		}
	}
	return dirs
}

func (h *host) trusts(path string) bool {
	resolved := disk.Resolve(path)
	return filepath.IsAbs(path) && !slices.ContainsFunc(h.untrusted(), func(dir string) bool {
		return disk.Within(path, dir) || disk.Within(resolved, dir)
	})
}

// path is PATH without what a box may have written, such as an activated .venv/bin.
func (h *host) path() []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !h.trusts(dir) })
}

// lookPath is how every program that runs on the host is found.
func (h *host) lookPath(name string) (string, error) {
	dirs := h.path()
	if filepath.IsAbs(name) {
		dirs = []string{"/"}
	}
	for _, dir := range dirs {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && h.trusts(path) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s: %w", name, exec.ErrNotFound)
}

func (h *host) git() (string, error) { return h.lookPath("git") }

// environ is for those programs, which look for others in turn.
func (h *host) environ() []string {
	env := slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains([]string{"PATH", "PWD", "NODE_OPTIONS", "NODE_PATH", "PYTHONPATH", "BASH_ENV"}, name)
	})
	return append(env, "PATH="+strings.Join(h.path(), ":"))
}

func (h *host) system() engine.System {
	return engine.System{Root: os.DirFS("/"), User: userName(), UID: os.Getuid(), LookPath: h.lookPath}
}

// userName returns a name that is safe in a passwd file and in a command to paste.
func userName() string {
	name := os.Getenv("USER")
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !isNameRune(r) && r != '.' && r != '@' }) {
		return "user"
	}
	return name
}
