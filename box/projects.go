//go:build linux

package box

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"box/box/internal/disk"
	"box/worktree/lock"
)

// projects is the file of what the user allowed for whole projects, by their
// paths. It is with their config, so it outlasts the boxes and none can write it.
type projects struct {
	Format  int                 `json:"format"`
	Domains map[string][]string `json:"domains"`
	Consent map[string]answers  `json:"consent"`
}

// answers are the user's to one project's wishes.
type answers struct {
	Granted  []Wish `json:"granted,omitempty"`
	Declined []Wish `json:"declined,omitempty"`
}

func (h *host) projectsFile() string { return filepath.Join(h.configDir, "projects.json") }

func (h *host) loadProjects() (projects, error) {
	p := projects{Format: stateFormat}
	if err := readJSON(h.projectsFile(), &p); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return p, problem("repair the file, or delete it to forget your answers and what box allow --project added", "%s is damaged: %w", h.projectsFile(), err)
	}
	if p.Format > stateFormat {
		return p, problem("upgrade box", "%s was %w", h.projectsFile(), errNewerFormat)
	}
	if p.Domains == nil {
		p.Domains = map[string][]string{}
	}
	if p.Consent == nil {
		p.Consent = map[string]answers{}
	}
	return p, nil
}

func (h *host) editProjects(ctx context.Context, edit func(projects)) error {
	if err := os.MkdirAll(h.configDir, 0o700); err != nil {
		return withHint(err, "set XDG_CONFIG_HOME to a folder that you can write to")
	}
	held, err := lock.Folder(ctx, lock.Config, h.configDir)
	if err != nil {
		return err
	}
	defer held.Close()
	p, err := h.loadProjects()
	if err != nil {
		return err
	}
	edit(p)
	// A dotfile manager's link stays one.
	return writeJSON(disk.Resolve(h.projectsFile()), p, disk.ReplaceDurably)
}

func (h *host) editProjectDomains(ctx context.Context, project string, edit func([]string) []string) error {
	return h.editProjects(ctx, func(p projects) {
		if p.Domains[project] = edit(p.Domains[project]); len(p.Domains[project]) == 0 {
			delete(p.Domains, project)
		}
	})
}
