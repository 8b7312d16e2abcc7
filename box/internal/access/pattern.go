//go:build linux

package access

import (
	"path"
	"slices"
	"strings"
)

const anyDepth = "**"

// A cursor is how far one pattern has matched.
type cursor struct {
	// pattern is as the user gave it, and rest its segments that are still to match.
	pattern string
	rest    []string
}

// cursors match several patterns against a path, one name at a time.
type cursors []cursor

func segments(p string) []string {
	return slices.DeleteFunc(strings.Split(p, "/"), func(s string) bool { return s == "" || s == "." })
}

// literal returns the one name that a segment matches, if there is only one.
func literal(segment string) (string, bool) {
	var name []byte
	for i := 0; i < len(segment); i++ {
		if strings.IndexByte("*?[", segment[i]) >= 0 {
			return "", false
		}
		if segment[i] == '\\' && i+1 < len(segment) {
			i++
		}
		name = append(name, segment[i])
	}
	return string(name), true
}

// Split returns the path that all matches of a pattern lie in, and the
// segments that follow. There are none if the pattern is no glob.
func Split(project, pattern string) (stem string, rest []string) {
	stem = project
	if path.IsAbs(pattern) {
		stem = "/"
	}
	for rest = segments(pattern); len(rest) > 0; rest = rest[1:] {
		name, ok := literal(rest[0])
		if !ok {
			break
		}
		stem = path.Join(stem, name)
	}
	return stem, rest
}

// Holds reports whether an absolute pattern matches target or a folder above it.
func Holds(pattern, target string) bool {
	next, above := cursors{}.add(cursor{pattern, segments(pattern)}).along(target)
	return len(above)+len(next.matched()) > 0
}

// add also adds what follows a **, which may stand for nothing.
func (cs cursors) add(c cursor) cursors {
	if slices.ContainsFunc(cs, func(o cursor) bool { return o.pattern == c.pattern && slices.Equal(o.rest, c.rest) }) {
		return cs
	}
	if cs = append(cs, c); len(c.rest) > 0 && c.rest[0] == anyDepth {
		return cs.add(cursor{c.pattern, c.rest[1:]})
	}
	return cs
}

// step takes one name. A ** takes no symlink, so a walk can't go in circles.
func (cs cursors) step(name string, symlink bool) (next cursors) {
	for _, c := range cs {
		switch {
		case len(c.rest) == 0:
		case c.rest[0] == anyDepth:
			if !symlink {
				next = next.add(c)
			}
		default:
			if ok, _ := path.Match(c.rest[0], name); ok {
				next = next.add(cursor{c.pattern, c.rest[1:]})
			}
		}
	}
	return next
}

// matched lists the patterns that have matched in full.
func (cs cursors) matched() (patterns []string) {
	for _, c := range cs {
		if len(c.rest) == 0 {
			patterns = append(patterns, c.pattern)
		}
	}
	return patterns
}

// names lists all that the next step can take. It is false if a glob is next.
func (cs cursors) names() (names []string, ok bool) {
	for _, c := range cs {
		if len(c.rest) == 0 {
			continue
		}
		name, ok := literal(c.rest[0])
		if !ok {
			return nil, false
		}
		names = append(names, name)
	}
	slices.Sort(names)
	return slices.Compact(names), true
}

// along steps through an absolute path. It also returns the patterns that
// matched a folder above it, with the lowest such folder for each.
func (cs cursors) along(p string) (next cursors, above map[string]string) {
	above, dir := map[string]string{}, "/"
	for _, name := range segments(p) {
		for _, pattern := range cs.matched() {
			above[pattern] = dir
		}
		cs, dir = cs.step(name, false), path.Join(dir, name)
	}
	return cs, above
}
