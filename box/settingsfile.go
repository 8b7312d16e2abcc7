//go:build linux

package box

import (
	"path/filepath"
	"slices"
	"sync"

	"box/box/internal/disk"
	"box/box/internal/srt"
	"box/devcontainer/jsonc"
)

// readSettingsFile reads Options.SettingsFile, and notes in r what it leaves out.
func (h *host) readSettingsFile(r *request) (s Settings, err error) {
	text, err := readBounded(r.settingsPath())
	if err != nil {
		return s, withHint(err, "give --settings a JSON file with box's keys or srt's")
	}
	root, err := jsonc.Parse(r.SettingsFile, text)
	if err == nil && root.IsZero() {
		err = problem(objectHint, "%s is empty", r.SettingsFile) // going on would be wider than was meant
	}
	if err == nil && srt.Is(root) {
		s, err = h.translateSRT(r, root)
	} else if err == nil {
		s, err = readSettings(root, func(m jsonc.Member) (Settings, error) {
			if slices.Contains(sections, m.Key) {
				r.ignored = append(r.ignored, Omitted{m.Key, sectionReason})
				return Settings{}, nil
			}
			return readSetting(m, h.home)
		})
	}
	return s, orHint(err, "fix the file; docs/settings.md has both forms")
}

func (r *request) settingsPath() string {
	if filepath.IsAbs(r.SettingsFile) {
		return filepath.Clean(r.SettingsFile)
	}
	return filepath.Join(r.Dir, r.SettingsFile)
}

// guardSettingsFile keeps a box from writing itself wider settings for its next run.
func (r *request) guardSettingsFile() error {
	if r.SettingsFile == "" {
		return nil
	}
	writable, physical := r.settings.writablePaths(), disk.Resolve(r.settingsPath())
	if link := symlinkWithin(r.settingsPath(), append(slices.Clip(writable), r.project), 0); link != "" {
		return problem("if you mean where it leads, name that: "+physical, "can't use %s: a box can change the symlink %s", r.SettingsFile, link)
	}
	if !r.Worktree && r.worktree == "" {
		writable = append(writable, r.project)
	}
	if slices.ContainsFunc(writable, func(dir string) bool { return disk.Within(physical, dir) }) {
		guard := Settings{Protect: []string{disk.QuoteGlob(physical)}}
		r.saved.File, r.settings = guard.over(r.saved.File), guard.over(r.settings).within(r.project)
	}
	return nil
}

func (h *host) translateSRT(r *request, root jsonc.Value) (Settings, error) {
	p, err := srt.Read(root, srt.Place{
		Dir: r.Dir, Home: h.home, Project: r.project,
		System: sync.OnceValue(func() []string { return h.findSystem(nil).Folders }),
		CheckMount: func(path string) error {
			_, err := h.userMounts(r.project, []string{path})
			return err
		},
	})
	for _, o := range p.Omitted {
		r.ignored = append(r.ignored, Omitted(o))
	}
	return Settings{
		Exact: true, Network: NetworkLocked, Domains: p.Allow, Deny: p.Deny, GPU: new(false), Data: new(false),
		ReadOnly: &p.ReadOnly, Write: p.Write, Protect: p.Protect, Hide: p.Hide, Mounts: p.Mounts,
	}, err
}

// narrowed drops the lists that would add to an exact file's.
func (s Settings) narrowed() Settings {
	s.Domains, s.Mounts, s.Write = nil, nil, nil
	return s
}
