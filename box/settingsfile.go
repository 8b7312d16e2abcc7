package box

import (
	"os"
	"path/filepath"

	"box/box/internal/disk"
	"box/box/internal/srt"
	"box/devcontainer/jsonc"
)

// readSettingsFile reads Options.SettingsFile, and notes in r what it leaves out.
func (h *host) readSettingsFile(r *request) (s Settings, err error) {
	path := r.SettingsFile
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.Dir, path)
	}
	text, err := os.ReadFile(path)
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
		s, err = readSettings(root, func(m jsonc.Member) (Settings, error) { return readSetting(m, h.home) })
	}
	// Or a box could write itself wider settings for its next run.
	if physical := disk.Resolve(path); disk.Within(physical, r.project) && !r.Worktree && r.worktree == "" {
		s.Protect = append(s.Protect, disk.QuoteGlob(physical))
	}
	return s, orHint(err, "fix the file; docs/settings.md has both forms")
}

func (h *host) translateSRT(r *request, root jsonc.Value) (Settings, error) {
	p, err := srt.Read(root, srt.Place{Dir: r.Dir, Home: h.home, Project: r.project, CheckMount: func(path string) error {
		_, err := h.userMounts(r.project, []string{path})
		return err
	}})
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
