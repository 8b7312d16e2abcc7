//go:build linux

package worktree

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const maxIncludes = 100

// protection collects the paths in the project that the host's git obeys.
type protection struct {
	*syncer
	// mounting is false if the caller only wants obeyed. Then no folder is made.
	mounting bool
	// writable has each path that needs a mount. It is true for the folders above a protected path.
	writable map[string]bool
	// hookFolders are the protected paths that the box gets a copy of.
	hookFolders []string
	obeyed      obeyedPaths
	includes    int
	// seen has every path that git obeys, in the project or not.
	seen GitPaths
}

// protect gives the box a copy of each hook folder, and makes config includes,
// linked hooks and the .git of submodules read-only.
func (s *syncer) protect(host *repository, user config) {
	p := protection{syncer: s, mounting: true}
	p.find(host, user)
	for _, path := range slices.Sorted(maps.Keys(p.writable)) {
		// Below a read-only folder, or a private one, nothing more is needed.
		if slices.ContainsFunc(s.layout.Mounts, func(m Mount) bool { return within(path, m.Target) && (!m.Writable || m.Source != m.Target) }) {
			continue
		}
		if !slices.Contains(p.hookFolders, path) || !s.mountHookCopy(path) {
			s.layout.mount(Mount{Source: path, Target: path, Writable: p.writable[path]})
		}
	}
}

func (p *protection) find(host *repository, user config) {
	p.writable = map[string]bool{}
	// In a fresh clone git runs nothing from .husky yet, but it will after the user's next npm install.
	husky := p.Project + "/.husky"
	p.watch.identity(husky)
	if info, err := os.Lstat(husky); err == nil && info.IsDir() {
		p.hookFolder(husky)
	}
	p.repository(host, p.Project, user, 0)
}

func (p *protection) repository(r *repository, top string, user config, depth int) {
	c, _ := r.config() // syncRepository reports it
	p.config(slices.Concat(user.only("core.hookspath"), c), r.common.path("."), top)
	p.linkedHooks(r.common.path("hooks"))
	ix, _ := readIndex(r.own, c.format())
	for _, path := range ix.gitlinks() {
		if filepath.IsLocal(path) && depth < maxDepth {
			p.submodule(filepath.Join(top, path), user, depth)
		}
	}
}

// submodule protects a folder that the host's git status enters.
func (p *protection) submodule(dir string, user config, depth int) {
	p.watch.identity(dir)
	p.watch.identity(dir + "/.git")
	if physical, err := filepath.EvalSymlinks(dir); err != nil || physical != dir {
		return
	}
	info, err := os.Lstat(dir + "/.git")
	if err != nil || info.Mode()&os.ModeSymlink != 0 {
		p.readOnly(dir) // else the box could make it a repository
		return
	}
	p.readOnly(dir + "/.git")
	inner := Private{Project: dir, Readable: append([]string{p.Project}, p.Readable...)}
	if r, _ := inner.locateProject(p.watch); r != nil {
		defer r.close()
		p.repository(r, dir, user, depth+1)
	}
}

func (p *protection) config(c config, dir, top string) {
	for _, s := range c {
		switch {
		case s.Value == "":
		case s.Key == "core.hookspath":
			p.hooks(absolute(top, s.Value))
		case s.Key == "include.path", s.pattern() == "includeif.*.path":
			path := absolute(dir, s.Value)
			p.obey(path)
			if p.includes++; p.includes < maxIncludes {
				p.watch.content(path)
				included, _ := readRegular(os.OpenFile, path, maxText)
				more, _ := parseConfig(string(included.data))
				p.config(more, filepath.Dir(path), top)
			}
		}
	}
}

func absolute(base, path string) string {
	if path = expandHome(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(base, path)
}

func (p *protection) hooks(dir string) {
	// Husky's _ folder runs the scripts beside it.
	if filepath.Base(dir) == "_" && filepath.Dir(dir) != p.Project {
		dir = filepath.Dir(dir)
	}
	p.seen.HookFolders = append(p.seen.HookFolders, dir)
	// An empty folder does not show in git status, and keeps the box from making it.
	if project, err := openFolder(p.Project, nil); err == nil {
		if p.mounting && p.exposed(dir) {
			_ = project.mkdir(strings.TrimPrefix(dir, p.Project+"/")) // readOnly reports it
		}
		project.close()
	}
	p.hookFolder(dir)
	p.linkedHooks(dir)
}

func (p *protection) hookFolder(dir string) {
	p.hookFolders = append(p.hookFolders, p.obey(dir))
}

// obey protects a hook or a config file, and returns its physical path if it has one.
func (p *protection) obey(path string) (physical string) {
	p.readOnly(path)
	physical, _ = filepath.EvalSymlinks(path)
	for _, name := range []string{path, physical} {
		if rel, ok := strings.CutPrefix(name, p.Project+"/"); ok && !within(rel, ".git") {
			p.obeyed = append(p.obeyed, rel)
		}
	}
	return physical
}

// linkedHooks protects the files of the project that a hook folder links to.
func (p *protection) linkedHooks(dir string) {
	hooks, err := openFolder(dir, p.watch)
	if err != nil {
		return
	}
	defer hooks.close()
	physical, _ := filepath.EvalSymlinks(dir)
	entries, _ := hooks.list(".")
	for _, entry := range entries {
		if target, err := os.Readlink(filepath.Join(physical, entry.Name())); err == nil {
			if !filepath.IsAbs(target) {
				target = filepath.Join(physical, target)
			}
			p.linkedHook(filepath.Clean(target))
		}
	}
	p.hookFolder(dir)
}

// linkedHook has the file's whole folder copied if that is meant for hooks, since
// git can't replace a file that is a mount point. Any other folder holds ordinary
// work too, which belongs in the project.
func (p *protection) linkedHook(path string) {
	dir := filepath.Dir(path)
	if strings.HasPrefix(dir, p.Project+"/") && strings.Contains(strings.ToLower(filepath.Base(dir)), "hook") {
		p.hookFolder(dir)
	}
	p.obey(path)
}

// exposed reports whether a box could write path.
func (p *protection) exposed(path string) bool {
	return within(path, p.Project) && !slices.ContainsFunc(p.layout.Mounts, func(m Mount) bool { return within(path, m.Target) })
}

// readOnly also mounts the folders above path, since a mount point can't be renamed.
func (p *protection) readOnly(path string) {
	p.watch.identity(path)
	p.seen.All = append(p.seen.All, path)
	physical, err := filepath.EvalSymlinks(path)
	info, _ := os.Stat(path)
	usable := err == nil && info != nil && (info.IsDir() || info.Mode().IsRegular()) && physical != p.Project
	if p.exposed(path) && (!usable || physical != path) && !p.covered(path) {
		p.layout.notice("your git obeys %s, which can't be made read-only: it is missing, a symlink or the project itself", path)
	}
	if !usable || !p.exposed(physical) {
		return
	}
	p.writable[physical] = false
	for dir := filepath.Dir(physical); dir != p.Project; dir = filepath.Dir(dir) {
		if _, listed := p.writable[dir]; !listed {
			p.writable[dir] = true
		}
	}
}

// covered reports whether path lies in a folder that is already read-only.
func (p *protection) covered(path string) bool {
	for dir := filepath.Dir(path); within(dir, p.Project) && dir != p.Project; dir = filepath.Dir(dir) {
		if writable, listed := p.writable[dir]; listed && !writable {
			return true
		}
	}
	return false
}
