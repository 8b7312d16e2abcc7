//go:build linux

package worktree

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// GitPaths lists the paths from which the host's git takes config or runs code, for
// one repository. They are absolute, but may not exist and may contain symlinks.
type GitPaths struct {
	// All has the git directories, hook folders, linked hooks, config files and submodules.
	All []string `json:"all"`
	// HookFolders are those of All that core.hooksPath names.
	HookFolders []string `json:"hook_folders"`
}

// FindGitPaths returns the GitPaths of the repository whose work tree or git directory
// is dir. It changes nothing there, and caches the result in the folder cache.
func FindGitPaths(ctx context.Context, dir string, git Git, cache string) GitPaths {
	key := fmt.Sprintf("%q %q", dir, userEnvironment())
	file := filepath.Join(cache, fmt.Sprintf("paths-%.8x.json", sha256.Sum256([]byte(key))))
	if result, ok := loadCached[GitPaths](file, key); ok {
		return result.Value
	}
	// The result is only used to restrict access, so it is safe to follow a .git
	// pointer anywhere.
	p := protection{dir: Private{Project: dir, Cache: cache, Git: git, Readable: []string{"/"}}, watch: watch{}, layout: &Layout{}}
	user := p.dir.userSettings(ctx)
	for path, s := range user.Watch {
		if p.watch[path] = s; s.Content != "" {
			p.seen.All = append(p.seen.All, path)
		}
	}
	if r := p.openAny(); r != nil {
		defer r.close()
		p.seen.All = append(p.seen.All, r.own.path("."), r.common.path("."), r.common.path("config"))
		p.find(r, user.Value)
	} else if hooks := expandHome(user.Value.get("core.hookspath")); filepath.IsAbs(hooks) {
		p.writable = map[string]bool{}
		p.hooks(filepath.Clean(hooks)) // the user's other repositories run these hooks
	}
	paths := GitPaths{unique(p.seen.All), unique(p.seen.HookFolders)}
	if ctx.Err() == nil {
		_ = saveJSON(file, cached[GitPaths]{key, p.watch, paths}) // only a cache
	}
	return paths
}

// openAny opens the repository, or returns nil. It also accepts layouts that can't be
// a project: a bare repository, a .git that is a symlink, and a work tree inside its
// own git directory.
func (p *protection) openAny() *repository {
	ownPath := p.dir.Project
	p.watch.identity(p.dir.dotGit())
	if _, err := os.Lstat(p.dir.dotGit()); err == nil {
		ownPath = p.dir.dotGit()
		p.seen.All = append(p.seen.All, ownPath)
		if target, _ := p.dir.followDotGit(p.watch); target != "" {
			ownPath = target
		}
	}
	own, err := openFolder(ownPath, p.watch)
	if err != nil {
		return nil
	} else if !own.has("HEAD") {
		own.close()
		return nil
	}
	commonPath := ownPath
	if line, _ := own.readLine("commondir"); line != "" {
		commonPath, _ = resolveWatched(ownPath, line, p.watch)
	}
	common, err := openFolder(commonPath, p.watch)
	if commonPath == "" || err != nil {
		return &repository{own, own}
	}
	return &repository{own, common}
}
