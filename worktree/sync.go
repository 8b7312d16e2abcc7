//go:build linux

package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"box/worktree/safefile"
)

// unfollowedTarget is where the private directory is mounted if .git is a pointer file
// that Sync doesn't follow, as in a box's worktree. It can't go on .git itself,
// because a folder can't be mounted over a file.
const unfollowedTarget = "/.box/git"

// layoutVersion is part of the layout's cache key. It discards layouts that older
// releases cached.
const layoutVersion = 3

// Sync prepares the private directory for a command, and returns the mounts that it
// needs. No process may be running in the box.
//
// The first call copies the host's HEAD, refs and index. Later calls copy the host's
// changes to them, unless the box has commits that [Private.Collect] has not brought
// back. Sync also pins the objects that the box borrows.
//
// A repository that can't be read gives a notice, not an error. The mounts still cover .git.
func (p Private) Sync(ctx context.Context) (Layout, error) {
	layout, wait, err := p.SyncAhead(ctx)
	if err != nil {
		return Layout{}, err
	}
	layout.Notices = append(layout.Notices, wait()...)
	return layout, nil
}

// SyncAhead is like Sync, but pins in the background so that a box can start
// meanwhile. If it succeeds, call wait before the box runs a command. wait returns
// further notices.
func (p Private) SyncAhead(ctx context.Context) (layout Layout, wait func() []string, err error) {
	for _, dir := range []string{p.gitDir(), p.emptyFolder()} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return Layout{}, nil, err
		}
	}
	held, unlock, err := p.lockToShare(ctx)
	if err != nil {
		return Layout{}, nil, err
	}
	if err := p.makeMountPoint(); err != nil {
		unlock()
		return Layout{}, nil, fmt.Errorf("make a mount point for .git: %w", err)
	}
	key := fmt.Sprintf("%d %q %q %q %q", layoutVersion, p.Project, p.Dir, p.Readable, userEnvironment())
	if result, ok := loadCached[Layout](p.layoutFile(), key); ok {
		defer unlock()
		result.Value.Identity = p.identify(result.Value.Mounts)
		return result.Value, func() []string { return nil }, nil
	}
	s := &syncer{Private: p, watch: watch{}, seeds: p.loadSeeds()}
	if err := s.run(ctx); err != nil {
		s.host.close()
		unlock()
		return Layout{}, nil, err
	}
	layout = s.layout
	layout.Mounts, layout.Notices = slices.Clone(layout.Mounts), slices.Clone(layout.Notices)
	layout.Identity = p.identify(layout.Mounts)
	late := make(chan []string, 1)
	held.HandOver()
	go func() {
		notices := s.finish(key)
		s.host.close()
		unlock()
		late <- notices
	}()
	return layout, sync.OnceValue(func() []string { return <-late }), nil
}

// finish makes the pins, and then caches the layout. It caches last, because a cached
// layout tells the next Sync that there is nothing to do.
func (s *syncer) finish(key string) (late notices) {
	for _, pin := range s.pins {
		if err := pin(); err != nil {
			s.retry = true
			late.add("a git gc on the host could take history from the box: %v", err)
		}
	}
	if s.retry {
		key = ""
	}
	if err := saveJSON(s.layoutFile(), cached[Layout]{key, s.watch, s.layout}); err != nil {
		late.add("can't record the box's git mounts: %v", err)
	}
	return late
}

func (p Private) identify(mounts []Mount) string {
	var text []byte
	for _, m := range mounts {
		text = fmt.Appendln(text, identityOf(m.Source))
		if within(m.Target, p.Project) {
			text = fmt.Appendln(text, identityOf(p.Files()+strings.TrimPrefix(m.Target, p.Project)))
		}
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(text))
}

// syncer holds the state of a Sync that found something changed.
type syncer struct {
	Private
	watch  watch
	seeds  map[string]seed
	layout Layout
	// host stays open until finish has made the pins.
	host  *repository
	pins  []func() error
	retry bool // a step failed, so the next Sync must try again
	// leftHead is the commit that the box was on, if this Sync moved its HEAD.
	leftHead string
}

func (s *syncer) run(ctx context.Context) error {
	host, err := s.locate(s.watch)
	if errors.Is(err, ErrSymlink) {
		return err
	} else if errors.Is(err, ErrDetached) {
		s.layout.Notices.add("the box has no history, since %v; join them again with: box restore %s", err, s.Name)
	} else if err != nil {
		s.layout.Notices.add(".git was not followed, so the box has no history: %v", err)
	}
	s.host = host
	if host != nil && !s.Worktree && host.midOperation() {
		return ErrMidOperation
	}
	if err := s.cover(host); err != nil {
		return err
	}
	if host == nil {
		s.forget(ctx)
	} else if err := s.syncAll(ctx, host); err != nil {
		return err
	}
	return errors.Join(saveJSON(s.seedsFile(), s.seeds), ctx.Err())
}

// cover mounts the private directory over every path where the box would see the
// host's git directory.
func (s *syncer) cover(host *repository) error {
	if s.Worktree {
		s.layout.mount(Mount{Source: s.gitDir(), Target: unfollowedTarget, Writable: true})
		return s.coverPointer(unfollowedTarget)
	}
	info, err := os.Lstat(s.dotGit())
	if err != nil {
		return err
	}
	target := unfollowedTarget
	if info.IsDir() {
		target = s.dotGit()
	} else if host != nil {
		// Use the real git directory's path, because the .git files of submodules point into it.
		target = host.own.path(".")
	}
	if host != nil && within(host.common.path("."), s.Project) {
		common := host.common.path(".")
		if !info.IsDir() && within(target, common) {
			target = common
		}
		s.layout.mount(Mount{Source: s.gitDir(), Target: common, Writable: true})
	}
	s.layout.mount(Mount{Source: s.gitDir(), Target: target, Writable: true})
	if info.IsDir() {
		return nil
	}
	return s.coverPointer(target)
}

func (s *syncer) coverPointer(target string) error {
	s.layout.mount(Mount{Source: s.pointerFile(), Target: s.dotGit()})
	pointer := "gitdir: " + target + "\n"
	if old, _ := safefile.ReadFile(s.pointerFile(), maxLine); string(old) == pointer {
		return nil
	}
	return saveFile(s.pointerFile(), []byte(pointer))
}

// forget empties a private directory whose repository is gone from the host.
func (s *syncer) forget(ctx context.Context) {
	if len(s.seeds) == 0 || s.Worktree {
		return
	}
	if w, err := s.gitWork(ctx); err != nil || w != (Work{}) {
		s.retry = true
		s.layout.Notices.add("the box may hold commits, but the history that they build on is out of its reach")
		return
	}
	box, err := openFolder(s.gitDir(), nil)
	if err == nil {
		defer box.close()
		err = errors.Join(empty(box), box.root.RemoveAll("modules"))
	}
	s.failed(".", err)
	clear(s.seeds)
}

func (s *syncer) syncAll(ctx context.Context, host *repository) error {
	user := s.userSettings(ctx)
	maps.Copy(s.watch, user.Watch)
	excludes := s.globalExcludes(user.Value, s.watch)
	if !s.Worktree {
		protect(s.Private, host, user.Value, s.watch, &s.layout)
	}
	names, err := modules(host.own)
	if err != nil {
		s.failed("modules", err)
		names = []string{"."}
	}
	for _, name := range names {
		err := s.syncRepository(ctx, name, host.module(name), excludes)
		if errors.Is(err, ErrSymlink) {
			return err
		}
		s.failed(name, err)
	}
	s.retry = !s.refreshHookCopies(ctx, s.leftHead, &s.layout) || s.retry
	return nil
}

func (s *syncer) failed(name string, err error) {
	if err != nil {
		s.retry = true
		s.layout.Notices.add("the box's %s was not brought up to date: %v", filepath.Join(".git", name), err)
	}
}
