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

// protection collects the paths in the project that the host's git runs or reads as config.
type protection struct {
	dir    Private
	watch  watch
	layout *Layout
	// mounting is false if the caller only wants the list of paths. No folder is created then.
	mounting bool
	// writable has an entry for each path that needs a mount: false for a protected
	// path, and true for the folders above one.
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
func protect(dir Private, host *repository, user config, w watch, layout *Layout) {
	p := protection{dir: dir, watch: w, layout: layout, mounting: true}
	p.find(host, user)
	for _, path := range slices.Sorted(maps.Keys(p.writable)) {
		// A path below a read-only mount or one of the box's own folders needs no mount.
		if slices.ContainsFunc(layout.Mounts, func(m Mount) bool { return within(path, m.Target) && (!m.Writable || m.Source != m.Target) }) {
			continue
		}
		if !slices.Contains(p.hookFolders, path) || !p.mountHookCopy(path) {
			layout.mount(Mount{Source: path, Target: path, Writable: p.writable[path]})
		}
	}
}

func (p *protection) find(host *repository, user config) {
	p.writable = map[string]bool{}
	// Always protect .husky. In a fresh clone git runs nothing from it yet, but will
	// after the user's next npm install.
	husky := p.dir.Project + "/.husky"
	p.watch.identity(husky)
	if info, err := os.Lstat(husky); err == nil && info.IsDir() {
		p.hookFolder(husky)
	}
	p.repository(host, p.dir.Project, user, 0)
}

func (p *protection) repository(r *repository, top string, user config, depth int) {
	c, _ := r.config() // syncRepository reports the error
	p.config(slices.Concat(user.only("core.hookspath"), c), r.common.path("."), top)
	p.linkedHooks(r.common.path("hooks"))
	ix, _ := readIndex(r.own, c.format())
	for _, path := range ix.gitlinks() {
		if filepath.IsLocal(path) && depth < maxDepth {
			p.submodule(filepath.Join(top, path), user, depth)
		}
	}
}

// submodule protects a submodule's folder, which the host's git status enters.
func (p *protection) submodule(dir string, user config, depth int) {
	p.watch.identity(dir)
	p.watch.identity(dir + "/.git")
	if physical, err := filepath.EvalSymlinks(dir); err != nil || physical != dir {
		return
	}
	info, err := os.Lstat(dir + "/.git")
	if err != nil || info.Mode()&os.ModeSymlink != 0 {
		p.readOnly(dir) // otherwise the box could create a repository in it
		return
	}
	p.readOnly(dir + "/.git")
	inner := Private{Project: dir, Readable: append([]string{p.dir.Project}, p.dir.Readable...)}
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
	// Husky's hooks are in a folder named _, and run the scripts in its parent.
	if filepath.Base(dir) == "_" && filepath.Dir(dir) != p.dir.Project {
		dir = filepath.Dir(dir)
	}
	p.seen.HookFolders = append(p.seen.HookFolders, dir)
	// Create a missing hook folder, so that it can be protected before the box makes
	// its own. An empty folder does not show in git status.
	if project, err := openFolder(p.dir.Project, nil); err == nil {
		if p.mounting && p.exposed(dir) {
			_ = project.mkdir(strings.TrimPrefix(dir, p.dir.Project+"/")) // readOnly reports a failure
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
		if rel, ok := strings.CutPrefix(name, p.dir.Project+"/"); ok && !within(rel, ".git") {
			p.obeyed = append(p.obeyed, rel)
		}
	}
	return physical
}

// linkedHooks protects the hook folder dir, and the project's files that symlinks in
// it point to.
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

// linkedHook protects the target of a symlinked hook. If the target's folder has
// "hook" in its name, the box gets a copy of the whole folder, because git can't
// replace a file that is a mount point. Any other folder is not copied: it holds
// ordinary work too, which must reach the project.
func (p *protection) linkedHook(path string) {
	dir := filepath.Dir(path)
	if strings.HasPrefix(dir, p.dir.Project+"/") && strings.Contains(strings.ToLower(filepath.Base(dir)), "hook") {
		p.hookFolder(dir)
	}
	p.obey(path)
}

// exposed reports whether a box could write path.
func (p *protection) exposed(path string) bool {
	return within(path, p.dir.Project) && !slices.ContainsFunc(p.layout.Mounts, func(m Mount) bool { return within(path, m.Target) })
}

// readOnly marks path to be mounted read-only. It also marks the folders above it to
// be mounted, because a box can't rename a mount point.
func (p *protection) readOnly(path string) {
	p.watch.identity(path)
	p.seen.All = append(p.seen.All, path)
	physical, err := filepath.EvalSymlinks(path)
	info, _ := os.Stat(path)
	usable := err == nil && info != nil && (info.IsDir() || info.Mode().IsRegular()) && physical != p.dir.Project
	if p.exposed(path) && (!usable || physical != path) && !p.covered(path) {
		p.layout.Notices.add("your git obeys %s, which can't be made read-only: it is missing, a symlink or the project itself", path)
	}
	if !usable || !p.exposed(physical) {
		return
	}
	p.writable[physical] = false
	for dir := filepath.Dir(physical); dir != p.dir.Project; dir = filepath.Dir(dir) {
		if _, listed := p.writable[dir]; !listed {
			p.writable[dir] = true
		}
	}
}

// covered reports whether path lies in a folder that is already read-only.
func (p *protection) covered(path string) bool {
	for dir := filepath.Dir(path); within(dir, p.dir.Project) && dir != p.dir.Project; dir = filepath.Dir(dir) {
		if writable, listed := p.writable[dir]; listed && !writable {
			return true
		}
	}
	return false
}
