//go:build linux

package gitsync

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"box/worktree/internal/baseline"
	"box/worktree/internal/gitfile"
	"box/worktree/internal/private"
	"box/worktree/internal/record"
	"box/worktree/internal/repo"
	"box/worktree/internal/sets"
	"box/worktree/internal/untrusted"
)

// Conceal makes the box's git overlook paths that the box can't read. The paths are
// relative to the project. Tracked files among them count as unchanged, and the others
// as ignored. Paths that only an earlier call named go back to normal.
//
// Call it after Sync, while no process is running in the box.
func Conceal(ctx context.Context, p private.Dir, paths []string) error {
	state := baseline.LoadConcealment(p)
	if len(paths)+len(state.Paths) == 0 {
		return nil
	}
	key := fmt.Sprintf("%q", paths)
	if _, ok := record.LoadCached[bool](concealedCache(p), key); ok {
		return nil
	}
	unlock, err := p.Lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	c := concealer{dir: p, state: state}
	c.state.Paths = sets.Unique(state.Paths, paths) // list both old and new paths until every step has succeeded
	if c.state.Skipped == nil {
		c.state.Skipped = map[string][]string{}
	}
	seen := record.Watch{}
	err = baseline.EachRepository(p, func(name string, box untrusted.Folder, host *repo.Repository, _ baseline.Baseline) error {
		defer seen.AddContent(box.Path("index"))
		defer seen.AddContent(box.Path(excludeFile))
		seen.AddIdentity(box.Path("modules"))
		return c.repository(ctx, name, box, host, paths)
	})
	if err != nil {
		return err
	}
	c.state.Paths = paths
	return errors.Join(record.Save(baseline.ConcealedFile(p), c.state), record.Save(concealedCache(p), record.Cached[bool]{Key: key, Watch: seen}))
}

type concealer struct {
	dir   private.Dir
	state baseline.Concealment
}

func (c *concealer) repository(ctx context.Context, name string, box untrusted.Folder, host *repo.Repository, paths []string) error {
	if !box.Has("HEAD") {
		return nil
	}
	settings, err := gitfile.ReadConfig(box, "config")
	if err != nil {
		return err
	}
	if name != "." {
		top := filepath.Join(".git", name, settings.Get("core.worktree"))
		if c.dir.Worktree {
			top = c.dir.ModulePath(name, settings)
		}
		paths = below(paths, top)
	}
	if settings.Enabled("core.sparsecheckout") && len(paths) > 0 && !settings.Enabled(keepSkipped) {
		err = box.Write("config", append(settings, gitfile.Setting{Key: keepSkipped, Value: "true"}).Text())
	}
	return errors.Join(err, excludeAll(box, paths), c.skip(ctx, name, box, host, settings.Format(), paths))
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

func concealedCache(p private.Dir) string { return filepath.Join(p.Path, "concealed-last.json") }

// skip sets the skip-worktree bit on the tracked files in paths. It clears the bit on
// other files for which an earlier call set it.
func (c *concealer) skip(ctx context.Context, name string, box untrusted.Folder, host *repo.Repository, format gitfile.Format, paths []string) error {
	ix, err := gitfile.ReadIndex(box, format)
	if err != nil {
		return err
	}
	// The bits that the user has set are left alone.
	var theirs []string
	if host != nil {
		hosts, _ := gitfile.ReadIndex(host.Own, format)
		theirs = hosts.Skipped()
	}
	hidden := sets.Without(ix.FilesIn(paths), theirs)
	ours := sets.Without(sets.Unique(c.state.Skipped[name], hidden), theirs)
	set, unset := sets.Without(hidden, ix.Skipped()), sets.Without(sets.Without(ours, hidden), sets.Without(ours, ix.Skipped()))

	// Save the list before setting the bits. After a crash, Collect would copy
	// unlisted bits to the host.
	c.state.Skipped[name] = ours
	if err := record.Save(baseline.ConcealedFile(c.dir), c.state); err != nil || len(set)+len(unset) == 0 {
		return err
	}
	s, err := c.dir.Project.BoxScratch(gitfile.BaseConfig(format), box, host)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := errors.Join(ix.CopyTo(s.Dir), s.SetFlag(ctx, "--skip-worktree", set), s.SetFlag(ctx, "--no-skip-worktree", unset)); err != nil {
		return err
	}
	next, err := s.EditedIndex(ix)
	if err != nil {
		return err
	}
	return box.WriteFile("index", next)
}
