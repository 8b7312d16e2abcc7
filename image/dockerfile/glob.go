package dockerfile

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
)

// maxMatches stops a pattern such as */*/*/* among links that lead back up.
const maxMatches = 100_000

// glob returns the names that may match pattern. Unlike [fs.Glob], it lists no
// folder outside the tree.
func (t *tree) glob(pattern string) ([]string, error) {
	if !isPattern(pattern) {
		return []string{pattern}, nil
	}
	names := []string{"."}
	for part := range strings.SplitSeq(pattern, "/") {
		if _, err := path.Match(part, ""); err != nil {
			return nil, fmt.Errorf("%.200q: %w", pattern, err)
		}
		var next []string
		for _, name := range names {
			matches, err := t.match(name, part)
			if err != nil {
				return nil, err
			}
			if next = append(next, matches...); len(next) > maxMatches {
				return nil, refuse("copy the folder instead", "%.200q matches more than %d files", pattern, maxMatches)
			}
		}
		names = next
	}
	return names, nil
}

func (t *tree) match(folder, part string) (names []string, err error) {
	if n, _, err := t.resolve(folder); err == nil && n.info.IsDir() {
		children, err := fs.ReadDir(t.files, path.Join(t.root, n.name))
		for _, child := range children {
			if ok, _ := path.Match(part, child.Name()); ok {
				names = append(names, path.Join(folder, child.Name()))
			}
		}
		return names, err
	}
	return nil, nil
}
