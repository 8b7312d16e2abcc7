//go:build linux

package checkpoint

import (
	"regexp"
	"slices"
	"strings"
)

// ignoreRules are the patterns of one folder, on top of those above it.
type ignoreRules struct {
	above    *ignoreRules
	dir      string
	patterns []pattern
}

type pattern struct {
	negated, dirOnly, anchored bool
	glob                       string
	// Every match starts with prefix and ends with suffix. That rules out most names
	// without running expr.
	prefix, suffix string
	expr           func() *regexp.Regexp
}

// with adds the patterns of the .gitignore in dir.
func (r *ignoreRules) with(dir, text string) *ignoreRules {
	if text == "" {
		return r
	}
	next := &ignoreRules{above: r, dir: dir}
	for line := range strings.SplitSeq(strings.TrimPrefix(text, "\ufeff"), "\n") {
		line = strings.TrimSuffix(line, "\r")
		for strings.HasSuffix(line, " ") && !strings.HasSuffix(line, `\ `) {
			line = line[:len(line)-1]
		}
		if line == "" || line[0] == '#' {
			continue
		}
		var p pattern
		line, p.negated = strings.CutPrefix(line, "!")
		line, p.dirOnly = strings.CutSuffix(line, "/")
		p.anchored = strings.Contains(line, "/")
		p.glob = strings.TrimPrefix(line, "/")
		if i := strings.IndexAny(p.glob, `*?[\`); i >= 0 {
			p.prefix = p.glob[:i]
			p.suffix = p.glob[strings.LastIndexAny(p.glob, `*?[]\/`)+1:]
			p.expr = compileGlob(p.glob)
		}
		next.patterns = append(next.patterns, p)
	}
	return next
}

// ignores reports whether path is ignored. The caller must have checked that its folder is not.
func (r *ignoreRules) ignores(path string, isDir bool) bool {
	name := path[strings.LastIndexByte(path, '/')+1:]
	for ; r != nil; r = r.above {
		for i := range slices.Backward(r.patterns) {
			p, subject := &r.patterns[i], name
			if p.anchored {
				subject = path[len(r.dir):]
			}
			if (isDir || !p.dirOnly) && p.matches(subject) {
				return !p.negated
			}
		}
	}
	return false
}

func (p *pattern) matches(s string) bool {
	if p.expr == nil {
		return s == p.glob
	}
	if !strings.HasPrefix(s, p.prefix) || !strings.HasSuffix(s, p.suffix) {
		return false
	}
	if !p.anchored && len(p.glob) == len(p.prefix)+1+len(p.suffix) && p.glob[len(p.prefix)] == '*' {
		return len(s) >= len(p.prefix)+len(p.suffix)
	}
	expr := p.expr()
	return expr != nil && expr.MatchString(bytesAsRunes(s))
}
