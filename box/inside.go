//go:build linux

package box

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"box/box/internal/access"
	"box/box/internal/disk"
	"box/box/internal/inside"
	"box/devcontainer/jsonc"
)

func init() {
	inside.Describe, inside.HasWorktree, inside.WallsOf = describeInside, hasWorktree, wallsOf
	inside.StateFolder, inside.ConfigSection = stateFolder, configSection
}

func stateFolder(name string) (string, error) {
	s, err := findState(name)
	if err != nil {
		return "", err
	}
	if !s.exists() {
		return "", s.notFound()
	}
	return s.file(""), nil
}

func configSection(key string) (jsonc.Value, error) {
	h, err := newHost()
	if err != nil {
		return jsonc.Value{}, err
	}
	c, err := h.readConfig()
	return c.root.Get(key), err
}

func hasWorktree(name string) (bool, error) {
	s, err := findState(name)
	if err != nil {
		return false, err
	}
	rec, err := s.load()
	return err == nil && rec.Worktree, err
}

func wallsOf(name string) (inside.Walls, error) {
	s, err := findState(name)
	if err != nil {
		return inside.Walls{}, err
	}
	rec, err := s.load()
	if err != nil {
		return inside.Walls{}, err
	}
	holds := func(patterns []string, path string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			if !filepath.IsAbs(pattern) {
				pattern = filepath.Join(disk.QuoteGlob(rec.Project), pattern)
			}
			return access.Holds(pattern, filepath.Join(rec.Project, path))
		})
	}
	rules := rec.Settings.rules()
	hides := func(path string) bool {
		if filepath.IsAbs(path) {
			return rec.hidesInMount(path)
		}
		// Hidden also has what a pattern reached through a symlink.
		return holds(rules.Hide, path) || access.Guards{Hidden: rec.Hidden}.Hides(filepath.Join(rec.Project, path))
	}
	return inside.Walls{Hides: hides, Keeps: func(path string) bool {
		// The patterns also hold files that came after the start, which no mount covers.
		return hides(path) || holds(rules.Protect, path) || !rec.couldWrite(filepath.Join(rec.Project, path))
	}}, nil
}

func describeInside(ctx context.Context, name string) (facts inside.Facts, err error) {
	self, err := findSelf()
	if err != nil {
		return facts, err
	}
	s, err := findState(name)
	if err != nil {
		return facts, err
	}
	err = s.locked(ctx, func(rec *record) error {
		facts = inside.Facts{
			Engine: rec.Engine, Project: rec.Project, Files: s.repo(rec).Files(),
			UserHome: s.home, State: s.file(""), Sockets: s.file(socketsFolder),
			Binary:    inside.Mount{Host: self.path, Box: binaryPath},
			Home:      inside.Mount{Host: s.file(homeFolder), Box: boxHome(rec.Project)},
			Etc:       inside.Mount{Host: s.file(etcFolder), Box: etcDir},
			Proxy:     fmt.Sprint("127.0.0.1:", proxyPort),
			HostProbe: []string{self.path, string(roleCheck)},
			BoxProbe:  self.as(roleCheck, "").Entrypoint,
		}
		facts.GitDir, err = s.hostGitDir(ctx, rec)
		return err
	})
	return facts, err
}

// hostGitDir follows a .git pointer only as far as the box's git was allowed to.
func (s state) hostGitDir(ctx context.Context, rec *record) (string, error) {
	dotGit := filepath.Join(rec.Project, ".git")
	if info, err := os.Lstat(dotGit); err != nil || info.IsDir() {
		return dotGit, nil //nolint:nilerr // That is where it would be.
	}
	layout, err := s.repo(rec).Sync(ctx)
	for _, m := range layout.Mounts {
		if filepath.Base(m.Source) == "objects" && !disk.Within(m.Source, s.stateDir) {
			return filepath.Dir(m.Source), nil
		}
	}
	return dotGit, err
}
