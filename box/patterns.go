//go:build linux

package box

import (
	"path"
	"slices"
	"strings"

	"box/box/internal/disk"
)

// patterns returns the settings that hold patterns of paths.
func (s *Settings) patterns() []*[]string { return []*[]string{&s.Write, &s.Protect, &s.Hide} }

// normalizePattern starts a relative pattern at dir. If that is empty, it stays
// relative, and means the project.
func normalizePattern(pattern, dir, home string) (string, error) {
	if _, err := path.Match(pattern, ""); err != nil || pattern == "" || strings.Contains(pattern, "\x00") {
		return "", problem(`write a path or a glob, as in .env or '**/*.pem'; a backslash keeps *, ? and [ as they are`, "invalid path %q", pattern)
	}
	switch {
	case pattern == "~" || strings.HasPrefix(pattern, "~/"):
		return path.Join(disk.QuoteGlob(home), pattern[1:]), nil
	case path.IsAbs(pattern) && !strings.ContainsAny(pattern, `\*?[`):
		// The project is known by its physical path.
		return path.Join(disk.QuoteGlob(disk.Resolve(path.Dir(path.Clean(pattern)))), path.Base(pattern)), nil
	case path.IsAbs(pattern):
		return path.Clean(pattern), nil
	}
	return path.Join(disk.QuoteGlob(dir), pattern), nil
}

// within makes the patterns that lie in the project relative to it, and the others absolute.
func (s Settings) within(project string) Settings {
	top := disk.QuoteGlob(project)
	for _, list := range s.patterns() {
		patterns := slices.Clone(*list)
		for i, pattern := range patterns {
			if !path.IsAbs(pattern) {
				pattern = path.Join(top, pattern)
			}
			if patterns[i] = pattern; disk.Within(pattern, top) {
				patterns[i] = path.Clean("." + pattern[len(top):])
			}
		}
		*list = union(patterns)
	}
	return s
}
