//go:build linux

package box

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"box/box/internal/access"
	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/worktree"
)

func splitMount(mount string) (path string, writable bool) {
	if path, ok := strings.CutSuffix(mount, ":rw"); ok {
		return path, true
	}
	return strings.TrimSuffix(mount, ":ro"), false
}

func mountPaths(mounts []string) (paths []string) {
	for _, mount := range mounts {
		path, _ := splitMount(mount)
		paths = append(paths, path)
	}
	return paths
}

// writablePaths lists where in its mounts a box may write, erring towards more.
func (s Settings) writablePaths() (paths []string) {
	for _, mount := range s.Mounts {
		path, writable := splitMount(mount)
		source := disk.Resolve(path)
		for _, pattern := range s.Write {
			switch stem, glob := access.Split("/", pattern); {
			case !filepath.IsAbs(pattern):
			case disk.Within(stem, path) || disk.Within(stem, source):
				paths = append(paths, disk.Resolve(stem))
			case len(glob) > 0 && (disk.Within(path, stem) || disk.Within(source, stem)):
				writable = true
			}
		}
		if writable {
			paths = append(paths, source)
		}
	}
	return paths
}

func normalizeMount(mount, dir, home string) (string, error) {
	path, writable := splitMount(mount)
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		path = home + path[1:]
	case path == "" || dir == "" && !filepath.IsAbs(path):
		return "", problem("start the path with / or ~/", "invalid mount %q", mount)
	case !filepath.IsAbs(path):
		path = filepath.Join(dir, path)
	}
	if path = filepath.Clean(path); writable {
		path += ":rw"
	}
	return path, nil
}

// mergeMounts lets the later mention of a path say whether it is writable.
func mergeMounts(under, over []string) []string {
	var merged []string
	for _, mount := range slices.Concat(under, over) {
		path, _ := splitMount(mount)
		merged = append(slices.DeleteFunc(merged, func(m string) bool { return m == path || m == path+":rw" }), mount)
	}
	return union(merged)
}

func (h *host) currentProject(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	return worktree.Find(disk.Resolve(dir), h.home), nil
}

func (h *host) checkProject(project string) error {
	const hint = "change to the folder of the code that you want to run, or make an empty one"
	if why := h.objection(project); why != "" {
		return problem(hint, "%s can't be a project: %s", project, why)
	}
	if disk.Resolve(project) != project {
		return problem(hint, "%s can't be a project: it has become a symlink", project)
	}
	if info, err := os.Stat(project); err != nil || !info.IsDir() {
		return problem(hint, "the project %s is gone", project)
	}
	return nil
}

// objection says why a box must not see path, or returns "".
func (h *host) objection(path string) string {
	overlaps := func(dir string) bool { return disk.Within(dir, path) || disk.Within(path, dir) }
	holds := func(dir string) bool { return filepath.IsAbs(dir) && disk.Within(disk.Resolve(dir), path) }
	socket := func(variable string) string { return strings.TrimPrefix(os.Getenv(variable), "unix://") }
	runtimeDir := os.Getenv("XDG_RUNTIME_DIR")
	switch {
	case path == h.home:
		return "it is your home folder"
	case disk.Within(h.home, path):
		return "it holds your home folder"
	case slices.ContainsFunc(h.ownDirs(), overlaps):
		return "it holds box's own state or settings"
	case slices.ContainsFunc([]string{"/proc", "/sys", "/dev/pts", rootDir}, overlaps),
		slices.Contains([]string{"/tmp", "/dev/shm", "/etc", "/usr", "/var", "/home"}, path):
		return "a box has its own"
	case slices.ContainsFunc([]string{
		runtimeDir + "/box", runtimeDir + "/podman", "/run/box", "/run/podman", fmt.Sprint("/tmp/box-", os.Getuid()),
		socket("DOCKER_HOST"), socket("CONTAINER_HOST"),
	}, holds):
		return "it holds a container engine's socket"
	}
	return ""
}

// userMounts checks the mounts that the user asked for. It runs at every
// start, since a box may have planted a symlink in the meantime.
func (h *host) userMounts(project string, specs []string) ([]engine.Mount, error) {
	writableDirs := []string{project}
	for _, spec := range specs {
		if path, writable := splitMount(spec); writable {
			writableDirs = append(writableDirs, disk.Resolve(path))
		}
	}
	var mounts []engine.Mount
	for _, spec := range specs {
		path, writable := splitMount(spec)
		source := disk.Resolve(path)
		info, err := os.Stat(path)
		if err != nil {
			return nil, problem("give a path that exists, as PATH or PATH:rw; it appears at the same path in the box", "can't mount %s: no such file or folder", path)
		}
		if link := symlinkWithin(path, writableDirs, 0); link != "" {
			return nil, problem("if you mean where it leads, mount that: "+source, "can't mount %s: a box can change the symlink %s", path, link)
		}
		why := h.objection(source)
		switch {
		case why != "":
		case !info.IsDir() && !info.Mode().IsRegular():
			why = "it is a socket or a device"
		case source == project:
			why = "it is the project"
		case disk.Within(source, filepath.Join(project, ".git")):
			why = "it is in the project's .git"
		case disk.Within(project, source) && path != source:
			why = "it would show the project's .git by another path"
		}
		if why != "" {
			return nil, problem("mount only the files or folders that the command needs", "can't mount %s: %s", path, why)
		}
		if disk.Within(source, project) {
			path = source
		}
		mounts = append(mounts, engine.Mount{Source: source, Target: path, Writable: writable})
	}
	return mounts, nil
}

// checkTargets refuses a mount inside the project whose place in a worktree is
// behind a symlink. userMounts has seen only the user's own folder.
func (p *plan) checkTargets() error {
	for _, m := range p.mounts {
		if !disk.Within(m.Target, p.project) {
			continue
		}
		if symlinkWithin(p.files+m.Target[len(p.project):], []string{p.files}, 0) != "" {
			return problem("leave out the mount, or remove the symlink in the box", "can't mount %s: the box has a symlink in its way", m.Target)
		}
	}
	return nil
}

// symlinkWithin returns a symlink on the way to path that lies in one of dirs, or "".
func symlinkWithin(path string, dirs []string, depth int) string {
	const maxDepth = 40
	for ; path != "/"; path = filepath.Dir(path) {
		if info, err := os.Lstat(path); err != nil || info.Mode()&fs.ModeSymlink == 0 {
			continue
		}
		parent := disk.Resolve(filepath.Dir(path))
		if depth == maxDepth || slices.ContainsFunc(dirs, func(dir string) bool { return disk.Within(parent, dir) }) {
			return path
		}
		target, _ := os.Readlink(path)
		if !filepath.IsAbs(target) {
			target = filepath.Join(parent, target)
		}
		if link := symlinkWithin(filepath.Clean(target), dirs, depth+1); link != "" {
			return link
		}
	}
	return ""
}
