//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"box/box/internal/access"
	"box/box/internal/disk"
	"box/box/internal/secrets"
)

// inProject returns the paths, relative to the project, of the places among its files.
func inProject(places []access.Place, project string) (paths []string) {
	for _, place := range places {
		if rel, ok := strings.CutPrefix(place.Target, project+"/"); ok && place.Kind != access.Private {
			paths = append(paths, rel)
		}
	}
	return paths
}

// masked lists the files that the box can't have touched. One that the host
// replaced is not among them, since that took its mask off.
func (rec *record) masked() []string {
	return inProject(slices.DeleteFunc(slices.Clone(rec.Hidden), func(p access.Place) bool { return !p.Intact() }), rec.Project)
}

// conceal keeps hidden files, and mounts in a worktree, out of the box's git
// status. It says if git gives hidden files away.
func (c *claim) conceal(ctx context.Context, p *plan) {
	repo, paths := c.repo(c.rec), inProject(p.access.Hidden, p.project)
	unseen := slices.Clone(paths)
	for _, point := range p.mountPoints() {
		unseen = append(unseen, point.Path)
	}
	if err := repo.Conceal(ctx, unseen); err != nil && ctx.Err() == nil {
		c.tell(p.Reporter, fmt.Sprintf("git in the box may show hidden or mounted files as changed: %v", err))
	}
	// A file that is gone, or that a worktree lacks, may be in the history too.
	for _, pattern := range p.settings.Hide {
		if stem, glob := access.Split(p.project, pattern); len(glob) == 0 && strings.HasPrefix(stem, p.project+"/") {
			paths = append(paths, stem[len(p.project)+1:])
		}
	}
	if paths = union(paths); len(paths) == 0 || p.access.Hides(filepath.Join(p.project, ".git")) || c.rec.Searched == digest(paths) {
		return
	}
	found, err := repo.InHistory(ctx, paths)
	if len(found) > 0 {
		c.tell(p.Reporter, "git's history also has "+someOf(found)+", where the box can read it; --hide .git hides the history")
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		c.tell(p.Reporter, "git's history is too long to search for the hidden files; if it has them, the box can read them there")
	}
	if ctx.Err() == nil {
		c.rec.Searched = digest(paths)
	}
}

// tellSecrets looks once in a box's life, and again when it stops hiding something.
func (c *claim) tellSecrets(p *plan, before Settings) {
	dropped := func(pattern string) bool { return !slices.Contains(p.settings.Hide, pattern) }
	if !c.created && !slices.ContainsFunc(before.Hide, dropped) {
		return
	}
	found := secrets.Find(p.files, func(name string) bool { return p.access.Hides(p.project + "/" + name) })
	if len(found) > 0 {
		c.tell(p.Reporter, "the box can read what may be secrets: "+someOf(found)+"; hide them with --hide PATH")
	}
}

func someOf(paths []string) string {
	const most = 3
	if len(paths) <= most {
		return strings.Join(paths, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(paths[:most], ", "), len(paths)-most)
}

// buildFiles is the project as an image build may see it.
func (p *plan) buildFiles(ctx context.Context, root *os.Root) (fs.FS, error) {
	if p.access.Tree.Project != "" || len(p.settings.Hide) == 0 {
		return p.access.without(root), nil
	}
	// A build ahead of time has no box.
	tree := access.Tree{Project: p.project, Views: []access.View{p.projectView()}}
	found, err := tree.Plan(ctx, access.Rules{Hide: p.settings.Hide})
	return fileAccess{tree, found}.without(root), explainAccess(err)
}

func (a fileAccess) without(root *os.Root) fs.FS {
	hidden := slices.Clone(a.Hidden)
	for i, place := range hidden {
		// What a mount or the private .git covers is there for a build, too.
		if rel, ok := strings.CutPrefix(place.Target, a.Tree.Project+"/"); ok {
			hidden[i].Source = filepath.Join(disk.Resolve(root.Name()), rel)
		}
	}
	return access.Without(root.FS(), disk.Resolve(root.Name()), hidden)
}
