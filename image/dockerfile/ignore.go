package dockerfile

import (
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"
)

// ignoreRules are the patterns of a .dockerignore.
type ignoreRules struct {
	at      position
	matcher *patternmatcher.PatternMatcher
}

// readIgnore prefers the Dockerfile's own ignore file to the context's.
func readIgnore(source Source) (rules ignoreRules, err error) {
	project := newTree(source.Files, ".")
	var text string
	for _, name := range []string{source.Dockerfile + ".dockerignore", path.Join(source.Context, ".dockerignore")} {
		rules.at.file = name
		if text, err = project.readText(name); err == nil {
			break
		} else if !errors.Is(err, fs.ErrNotExist) {
			return rules, rules.at.wrap(err)
		}
	}
	patterns, err := ignorefile.ReadAll(strings.NewReader(text))
	if err == nil {
		rules.matcher, err = patternmatcher.New(patterns)
	}
	return rules, rules.at.wrap(err)
}

func (r ignoreRules) ignores(name string) (bool, error) {
	if name == "." {
		return false, nil
	}
	ignored, err := r.matcher.MatchesOrParentMatches(name)
	return ignored, r.at.wrap(err)
}

// mayReinclude reports whether a "!" pattern could match below an ignored folder. If none can, the
// folder is not read, which saves walking one such as node_modules.
func (r ignoreRules) mayReinclude(folder string) bool {
	for _, pattern := range r.matcher.Patterns() {
		if pattern.Exclusion() && mayMatchBelow(strings.Split(pattern.String(), "/"), strings.Split(folder, "/")) {
			return true
		}
	}
	return false
}

func mayMatchBelow(pattern, folder []string) bool {
	for i := range min(len(pattern), len(folder)) {
		if strings.Contains(pattern[i], "**") {
			return true
		}
		if ok, _ := path.Match(pattern[i], folder[i]); !ok {
			return false
		}
	}
	return true
}
