//go:build linux

package worktree

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// repository is a git directory on the host. In a linked worktree, own holds HEAD and
// the index, and common holds the rest. Otherwise both are the same folder.
type repository struct{ own, common folder }

func (r *repository) close() {
	if r != nil {
		r.own.close()
		r.common.close()
	}
}

func (r *repository) config() (config, error) {
	c, err := r.common.readConfig("config")
	if err != nil || !c.enabled("extensions.worktreeconfig") {
		return c, err
	}
	own, err := r.own.readConfig("config.worktree")
	return append(c, own...), err
}

// module returns the submodule whose git directory is name, or nil if there is none.
// For "." it returns r.
func (r *repository) module(name string) *repository {
	if r == nil || name == "." {
		return r
	}
	if dir := r.own.sub(name); dir.has("HEAD") {
		return &repository{dir, dir}
	}
	return nil
}

// modules lists ".", then the git directories of submodules at any depth.
func modules(dir folder) ([]string, error) {
	names := []string{"."}
	for i := 0; i < len(names); i++ {
		err := dir.walk(filepath.Join(names[i], "modules"), func(name string, isDir bool) (bool, error) {
			// A submodule's name may contain slashes, so search inside folders that
			// have no HEAD.
			if !isDir || !dir.has(name+"/HEAD") {
				return true, nil
			}
			if names = append(names, name); len(names) > maxModules {
				return false, errors.New("too many submodules")
			}
			return false, nil
		})
		if err != nil {
			return nil, err
		}
	}
	slices.Sort(names)
	return names, nil
}

const maxModules = 1000

// outsideError is a path outside the project that the user has not mounted.
type outsideError string

func (e outsideError) Error() string {
	path := string(e)
	if strings.Trim(path, alphanumeric+"/._-+@") != "" {
		path = "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
	}
	return "it leads out of the project; allow that with --mount " + path
}

func (p Private) mayRead(path string) bool {
	return within(path, p.Project) || slices.ContainsFunc(p.Readable, func(mounted string) bool {
		physical, err := filepath.EvalSymlinks(mounted)
		return err == nil && within(path, physical)
	})
}

// locate opens the host's side of the box: the project's repository, or the
// box's worktree in it. It returns nil if there is none.
func (p Private) locate(w watch) (*repository, error) {
	r, err := p.locateProject(w)
	if r == nil || !p.Worktree {
		return r, err
	}
	if !p.isRegistered(r) {
		r.close()
		return nil, ErrDetached
	}
	r.own.close()
	r.own = r.common.sub(p.registration())
	return r, nil
}

// locateProject opens the project's repository. It returns nil if there is none.
func (p Private) locateProject(w watch) (*repository, error) {
	ownPath, err := p.followDotGit(w)
	if ownPath == "" {
		return nil, err
	}
	own, err := openFolder(ownPath, w)
	if err != nil {
		return nil, err
	}
	if !own.has("HEAD") {
		own.close()
		return nil, nil
	}
	common, err := p.openCommon(own)
	if err != nil {
		own.close()
		return nil, err
	}
	return &repository{own, common}, nil
}

// followDotGit returns the git directory that .git is or points to, or "" if there is no .git.
func (p Private) followDotGit(w watch) (string, error) {
	w.identity(p.dotGit())
	info, err := os.Lstat(p.dotGit())
	switch {
	case absent(err):
		return "", nil
	case err != nil:
		return "", err
	case info.Mode()&fs.ModeSymlink != 0:
		return "", fmt.Errorf("%s %w", p.dotGit(), ErrSymlink)
	case info.IsDir():
		return p.dotGit(), nil
	}
	project, err := openFolder(p.Project, w)
	if err != nil {
		return "", err
	}
	defer project.close()
	line, err := project.readLine(".git")
	if err != nil {
		return "", err
	}
	target, ok := strings.CutPrefix(line, "gitdir: ")
	if !ok {
		return "", errors.New("it is neither a folder nor a pointer to one")
	}
	return resolveWatched(p.Project, target, w)
}

func resolveWatched(base, path string, w watch) (string, error) {
	if filepath.IsAbs(path) {
		w.identity(path)
	} else {
		w.identity(base + "/" + path)
	}
	return resolve(base, path)
}

// openCommon opens the common git directory of own. It fails unless the box is allowed
// to see both directories.
func (p Private) openCommon(own folder) (folder, error) {
	ownPath := own.path(".")
	commonPath := ownPath
	line, err := own.readLine("commondir")
	if line != "" {
		commonPath, err = resolveWatched(ownPath, line, own.watch)
	}
	switch {
	case err != nil:
		return folder{}, err
	case within(p.Project, ownPath) || commonPath == p.Project:
		return folder{}, errors.New("it names a git directory that holds the project")
	case p.pointsBack(own, commonPath):
	case !p.mayRead(commonPath):
		return folder{}, outsideError(commonPath)
	case !p.mayRead(ownPath):
		return folder{}, outsideError(ownPath)
	}
	return openFolder(commonPath, own.watch)
}

// pointsBack reports whether the git directory own names the project as its linked
// worktree or submodule. A git directory inside the project doesn't count, because a
// box could have written it.
func (p Private) pointsBack(own folder, commonPath string) bool {
	ownPath := own.path(".")
	if within(ownPath, p.Project) {
		return false
	}
	var claim, want string
	switch commonPath {
	case ownPath:
		c, _ := own.readConfig("config")
		claim, want = c.get("core.worktree"), p.Project
	case strings.TrimSuffix(filepath.Dir(ownPath), "/worktrees"):
		claim, _ = own.readLine("gitdir")
		want = p.dotGit()
	}
	got, err := resolve(ownPath, claim)
	return claim != "" && err == nil && got == want
}
