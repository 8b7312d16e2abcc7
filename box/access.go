//go:build linux

package box

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"box/box/internal/access"
	"box/box/internal/disk"
	"box/image"
)

// fileAccess is what the settings ReadOnly, Write, Protect and Hide come to. It is zero without them.
type fileAccess struct {
	Tree access.Tree
	access.Plan
}

func (s Settings) rules() access.Rules {
	return access.Rules{ReadOnly: isOn(s.ReadOnly), Write: s.Write, Protect: s.Protect, Hide: s.Hide}
}

// planAccess runs at every command that could be a start, since files come and go.
func (c *claim) planAccess(ctx context.Context, p *plan) (err error) {
	rules := p.settings.rules()
	if !rules.ReadOnly && len(rules.Write)+len(rules.Protect)+len(rules.Hide) == 0 {
		return nil
	}
	if rules.ReadOnly && !slices.Contains(rules.Write, ".") {
		p.closeHookFolders(func(string) bool { return true })
	}
	tree := c.tree(p)
	if err := tree.Prepare(rules); err != nil {
		return explainAccess(err)
	}
	p.access.Tree = tree
	if p.access.Plan, err = tree.Plan(ctx, rules); err != nil {
		return explainAccess(err)
	}
	if p.closeHookFolders(p.guardsHookFolder) {
		return c.planAccess(ctx, p) // a closed folder needs other mounts
	}
	for _, m := range p.mounts {
		if link := symlinkWithin(m.Target, p.settings.writablePaths(), 0); link != "" {
			return problem("if you mean where it leads, mount that: "+m.Source, "can't mount %s: a box can change the symlink %s", m.Target, link)
		}
	}
	return nil
}

// tree lists what the box sees of the host, in the order of specs.
func (h *host) tree(p *plan) access.Tree {
	t := access.Tree{Project: p.project}
	if slices.ContainsFunc(p.settings.Hide, filepath.IsAbs) {
		// Whether the box ends up on the host image is not known yet.
		system := image.HostSystem(os.Getenv("PATH"), append(h.ownDirs(), h.home), nil)
		for _, folder := range slices.Concat(system.Folders, p.gpu.Folders) {
			t.Views = append(t.Views, access.View{Source: disk.Resolve(folder), Target: folder, Kind: access.System})
		}
	}
	for _, m := range p.mounts {
		t.Views = append(t.Views, access.View{Source: m.Source, Target: m.Target, Kind: access.Mounted, Writable: m.Writable})
	}
	t.Views = append(t.Views, p.projectView())
	for _, m := range p.git.Mounts {
		if m.Source != m.Target && disk.Within(m.Target, p.project) && !slices.Contains(p.git.HookCopies, m.Target) {
			// A pointer stands for the folder that it leads to, which is writable.
			t.Views = append(t.Views, access.View{Source: m.Source, Target: m.Target, Kind: access.Private, Writable: true})
		} else if m.Source == m.Target && !m.Writable {
			t.Closed = append(t.Closed, m.Target)
		}
	}
	return t
}

func (p *plan) projectView() access.View {
	return access.View{Source: p.files, Target: p.project, Kind: access.Project, Writable: true}
}

func explainAccess(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, access.ErrTooMany):
		return withHint(err, "name the folders that hold them, or narrow the glob")
	case errors.Is(err, access.ErrWholeProject):
		return withHint(err, "name what to hide in it, or start from an empty folder")
	case errors.Is(err, access.ErrSymlink):
		return withHint(err, "if you mean where it leads, name that path")
	}
	return withHint(err, "check the paths given to --write and --hide")
}
