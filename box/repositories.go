//go:build linux

package box

import (
	"context"
	"path/filepath"
	"slices"
	"sync"

	"box/box/internal/access"
	"box/box/internal/repos"
	"box/box/internal/runs"
	"box/worktree"
)

const (
	// reposCacheFolder is for package repos.
	reposCacheFolder = "repositories"
	// runMarkFile says since when the box can write the project, while it can.
	runMarkFile = "run-start"
)

func (h *host) repoMemory(project string) repos.Memory {
	return repos.NewMemory(filepath.Join(h.cacheDir, reposCacheFolder), project)
}

// planSeals finds what the user's git obeys in the other repositories that the box can write.
func (c *claim) planSeals(ctx context.Context, p *plan) error {
	tracked := sync.OnceValue(func() (entries []worktree.Entry) {
		if _, load, err := c.repo(c.rec).Tracked(ctx, ""); err == nil {
			entries, _ = load() // what can't be shown to be tracked is protected
		}
		return entries
	})
	seals, notices, err := repos.Find(ctx, repos.Query{
		Project: p.project, InPlace: !c.rec.Worktree && (!p.access.ReadOnly || len(p.access.Opened) > 0),
		Mounts: p.writableMounts(), Memory: c.repoMemory(p.project),
		Covered: func(path string) bool {
			return slices.Contains(p.git.Mounts, worktree.Mount{Source: path, Target: path})
		},
		Tracked: func(path string) bool {
			return slices.ContainsFunc(tracked(), func(e worktree.Entry) bool { return e.Path == path[len(p.project)+1:] })
		},
		GitPaths: func(dir string) worktree.GitPaths {
			return worktree.FindGitPaths(ctx, dir, c.git, filepath.Join(c.cacheDir, gitCacheFolder))
		},
	})
	if err != nil {
		return err
	}
	p.seals = seals
	c.tell(p.Reporter, notices...)
	if run := c.running(); run != nil && c.isUp() {
		if i := slices.IndexFunc(seals, func(s repos.Seal) bool { return !slices.Contains(run.Seals, s) }); i >= 0 {
			c.tell(p.Reporter, "your git obeys "+seals[i].Path+", which is new or was replaced; the box can write it until: box stop "+c.name)
		}
		p.seals = run.Seals
	}
	return nil
}

// writableMounts lists the host's files and folders that the box can write by way of a mount.
func (p *plan) writableMounts() (paths []string) {
	for _, m := range p.mounts {
		if m.Writable {
			paths = append(paths, m.Source)
		}
	}
	for _, place := range p.access.Opened {
		if place.Kind == access.Mounted {
			paths = append(paths, place.Source)
		}
	}
	return union(paths)
}

// openRun notes from when a repository that appears in the project is a box's.
// Without that note it counts as the user's, so a failure needs no report.
func (c *claim) openRun() {
	if mark := c.file(runMarkFile); !c.rec.Worktree && (!c.isUp() || len(runs.Opened(mark)) == 0) {
		_ = runs.Open(mark)
	}
}

func (s state) closeRun(rec *record) {
	_ = runs.Close(s.file(runMarkFile), s.repoMemory(rec.Project).RunsFile())
}
