//go:build linux

package worktree

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"box/worktree/filter"
)

var (
	// ErrNoRepository means that the project is not a git repository.
	ErrNoRepository = errors.New("the project is not a git repository")
	// ErrUnborn means that the project's branch has no commit to start from.
	ErrUnborn = errors.New("the project has no commit yet")
	// ErrUnknownRef means that a name leads to no commit.
	ErrUnknownRef = errors.New("is not a branch, tag or commit of the project")
	// ErrBranchNamedBox means that a branch named box is in the way of box/NAME.
	ErrBranchNamedBox = errors.New("the project has a branch named box")
	// ErrBranchTaken means that box/NAME exists.
	ErrBranchTaken = errors.New("already exists")
	// ErrMidOperation means that the user's checkout is in an unfinished state.
	ErrMidOperation = errors.New("the project is in the middle of a merge, rebase or cherry-pick")
)

// ErrSymlink means that the project's .git or its objects folder is a symlink. A
// container engine would follow it out of the project when mounting it.
var ErrSymlink = errors.New("is a symlink")

// Git returns the path of a host git that is safe to run. If it fails, this package
// still does whatever needs no git.
type Git func() (path string, err error)

// Private is one box's private git directory. The caller must not let calls of Sync
// and Release overlap.
type Private struct {
	// Project is the physical path of the project folder.
	Project string
	// Dir is a state folder for this package alone. A box writes only Dir/git,
	// the folders in Dir/hooks, and its worktree.
	Dir string
	// Cache, if set, is a folder for cached results that the project's boxes share.
	Cache string
	// Name is the box's name, as in box/NAME and refs/box/NAME/.
	Name string
	// Worktree gives the box files of its own: see [Private.AddWorktree].
	Worktree bool
	Git      Git
	// Readable lists the host paths that the user mounted. A .git pointer or an
	// alternate that leads out of the project is followed if it leads into one of
	// them.
	Readable []string
	// Filter, if set, returns the program that git runs in place of every filter, on
	// the host and in the box.
	Filter func() (host, box filter.Program)
}

// Mount is a host path that the box must see at Target.
type Mount struct {
	Source, Target string
	Writable       bool
}

// Layout is what a box needs for git to work in it.
type Layout struct {
	// Mounts lists parents before their children. One of them covers Project/.git. A
	// writable mount whose Source equals its Target is only there to keep that folder
	// from being renamed. The caller may make it read-only.
	Mounts []Mount
	// HookCopies lists the hook folders over which Mounts puts the box's own copy. The
	// caller may instead mount the real folder there, read-only.
	HookCopies []string
	// Notices tell the user what was left out or left behind.
	Notices notices
	// Identity changes when a mount's source or the host's .git is replaced. A
	// container started under another Identity must not be reused. Its mounts still
	// refer to the old files, so the real .git may be exposed.
	Identity string
}

func (l *Layout) mount(m Mount) {
	if !slices.Contains(l.Mounts, m) {
		l.Mounts = append(l.Mounts, m)
	}
}

// notices are messages for the user.
type notices []string

func (n *notices) add(format string, args ...any) {
	*n = append(*n, printable(fmt.Sprintf(format, args...)))
}

// printable replaces unprintable characters, so that a repository's text can't control
// a terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, s)
}

// Files returns the folder to mount at Project.
func (p Private) Files() string {
	if p.Worktree {
		return filepath.Join(p.Dir, "files")
	}
	return p.Project
}

func (p Private) branch() string       { return "refs/heads/box/" + p.Name }
func (p Private) namespace() string    { return "refs/box/" + p.Name }
func (p Private) pinRef() string       { return p.namespace() + "/pin" }
func (p Private) registration() string { return "worktrees/box-" + p.Name }

func (p Private) lockFile() string        { return filepath.Join(p.Dir, "lock") }
func (p Private) pinsFile() string        { return filepath.Join(p.Dir, "pins.json") }
func (p Private) collectedFile() string   { return filepath.Join(p.Dir, "collected.json") }
func (p Private) reftableFile() string    { return filepath.Join(p.Dir, "reftable.json") }
func (p Private) baseFolder() string      { return filepath.Join(p.Dir, "base") }
func (p Private) treesFolder() string     { return filepath.Join(p.Dir, "trees") }
func (p Private) dotGit() string          { return filepath.Join(p.Project, ".git") }
func (p Private) gitDir() string          { return filepath.Join(p.Dir, "git") }
func (p Private) hooksFolder() string     { return filepath.Join(p.Dir, "hooks") }
func (p Private) hookBasesFolder() string { return filepath.Join(p.Dir, "hook-bases") }
func (p Private) hooksToldFile() string   { return filepath.Join(p.Dir, "hooks-told.json") }
func (p Private) pointerFile() string     { return filepath.Join(p.Dir, "pointer") }
func (p Private) emptyFolder() string     { return filepath.Join(p.Dir, "empty") }
func (p Private) parkedFolder() string    { return filepath.Join(p.Dir, "mountpoint") }
func (p Private) seedsFile() string       { return filepath.Join(p.Dir, "seeds.json") }
func (p Private) layoutFile() string      { return filepath.Join(p.Dir, "layout.json") }
func (p Private) concealedFile() string   { return filepath.Join(p.Dir, "concealed.json") }
func (p Private) concealedCache() string  { return filepath.Join(p.Dir, "concealed-last.json") }
