//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
)

// concealment records what Conceal did to the private directory.
type concealment struct {
	// Paths lists the paths that the last call hid.
	Paths []string `json:"paths"`
	// Skipped lists the files whose skip-worktree bit Conceal set, keyed by the names
	// from [modules]. A file stays listed after it is no longer hidden, because the
	// index saved by [Private.saveBase] may still have its bit.
	Skipped map[string][]string `json:"skipped"`
}

func (p Private) loadConcealment() (c concealment) {
	_ = loadJSON(p.concealedFile(), &c) // most boxes have none
	return c
}

// Conceal makes the box's git overlook paths that the box can't read. The paths are
// relative to the project. Tracked files among them count as unchanged, and the others
// as ignored. Paths that only an earlier call named go back to normal.
//
// Call it after Sync, while no process is running in the box.
func (p Private) Conceal(ctx context.Context, paths []string) error {
	state := p.loadConcealment()
	if len(paths)+len(state.Paths) == 0 {
		return nil
	}
	key := fmt.Sprintf("%q", paths)
	if _, ok := loadCached[bool](p.concealedCache(), key); ok {
		return nil
	}
	unlock, err := p.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	c := concealer{Private: p, state: state}
	c.state.Paths = unique(state.Paths, paths) // list both old and new paths until every step has succeeded
	if c.state.Skipped == nil {
		c.state.Skipped = map[string][]string{}
	}
	seen := watch{}
	err = p.eachRepository(func(name string, box folder, host *repository, _ seed) error {
		defer seen.content(box.path("index"))
		defer seen.content(box.path(excludeFile))
		seen.identity(box.path("modules"))
		return c.repository(ctx, name, box, host, paths)
	})
	if err != nil {
		return err
	}
	c.state.Paths = paths
	return errors.Join(saveJSON(p.concealedFile(), c.state), saveJSON(p.concealedCache(), cached[bool]{Key: key, Watch: seen}))
}

type concealer struct {
	Private
	state concealment
}

func (c *concealer) repository(ctx context.Context, name string, box folder, host *repository, paths []string) error {
	if !box.has("HEAD") {
		return nil
	}
	settings, err := box.readConfig("config")
	if err != nil {
		return err
	}
	if name != "." {
		top := filepath.Join(".git", name, settings.get("core.worktree"))
		if c.Worktree {
			top = c.modulePath(name, settings)
		}
		paths = below(paths, top)
	}
	if settings.enabled("core.sparsecheckout") && len(paths) > 0 && !settings.enabled(keepSkipped) {
		err = box.write("config", append(settings, setting{keepSkipped, "true"}).text())
	}
	return errors.Join(err, excludeAll(box, paths), c.skip(ctx, name, box, host, settings.format(), paths))
}

// keepSkipped is the setting that stops a sparse checkout from clearing the
// skip-worktree bit of every file that exists.
const keepSkipped = "sparse.expectfilesoutsideofpatterns"

// below returns the paths that lie in dir, relative to it.
func below(paths []string, dir string) (inner []string) {
	for _, path := range paths {
		if rest, ok := strings.CutPrefix(path, dir+"/"); ok {
			inner = append(inner, rest)
		}
	}
	return inner
}
