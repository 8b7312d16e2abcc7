package dockerfile

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"box/worktree/safefile"
)

// A selection is the part of the context that a build uses.
type selection struct {
	tree  *tree
	rules ignoreRules
	// entries are keyed by their path in the archive.
	entries map[string]entry
	found   map[input]bool
}

type entry struct {
	node
	mode fs.FileMode
}

func (b *Build) selectFiles() (*selection, error) {
	source := b.recipe.source
	context, err := openContext(source)
	if err != nil {
		return nil, position{file: source.Dockerfile}.wrap(err)
	}
	s := &selection{tree: context, entries: map[string]entry{}, found: map[input]bool{}}
	if s.rules, err = readIgnore(source); err != nil {
		return nil, err
	}
	for _, in := range b.plan.inputs {
		if s.found[in], err = s.include(in); err != nil {
			return nil, in.at.wrap(err)
		}
	}
	return s, nil
}

func (s *selection) has(in input) bool { return s.found[in] }

func isPattern(name string) bool { return strings.ContainsAny(name, `*?[`) }

// include adds the files that an input matches, and reports whether there were any.
func (s *selection) include(in input) (found bool, err error) {
	names, err := s.tree.glob(in.pattern)
	if err != nil {
		return false, err
	}
	for _, name := range names {
		ok, err := s.includePath(in, name)
		if err != nil {
			return false, err
		}
		found = found || ok
	}
	if !found && !isPattern(in.pattern) {
		return false, refuse("check the build's context and its .dockerignore; .git is always left out",
			"%.200q is not in the context %q", in.pattern, s.tree.root)
	}
	return found, nil
}

func (s *selection) includePath(in input, name string) (bool, error) {
	end, visited, err := s.tree.resolve(name)
	for _, n := range visited {
		if n.isLink() {
			if ignored, err := s.rules.ignores(n.name); ignored || err != nil {
				return false, err
			}
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return false, nil
	case errors.Is(err, safefile.ErrEscapes):
		return false, refuse("put the file itself in the context, or list the link in .dockerignore",
			"%.200q is a link that leaves the build's context", name)
	case err != nil:
		return false, fmt.Errorf("%.200q: %w", name, err)
	}
	found, err := s.walk(in, end)
	if found {
		for _, n := range visited {
			s.add(in, n, false)
		}
	}
	return found, err
}

// walk adds a node and all below it that is not ignored. It follows no link.
func (s *selection) walk(in input, n node) (found bool, err error) {
	ignored, err := s.rules.ignores(n.name)
	if err != nil || n.info.Mode().Type()&^(fs.ModeDir|fs.ModeSymlink) != 0 {
		return false, err
	}
	found = !ignored
	if n.info.IsDir() && (found || s.rules.mayReinclude(n.name)) {
		children, err := fs.ReadDir(s.tree.files, path.Join(s.tree.root, n.name))
		if err != nil {
			return false, refuse("list it in .dockerignore", "%w", err)
		}
		for _, child := range children {
			below, err := s.tree.lstat(path.Join(n.name, child.Name()))
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return false, err
			}
			ok, err := s.walk(in, below)
			if err != nil {
				return false, err
			}
			found = found || ok
		}
	}
	if found {
		s.add(in, n, true)
	}
	return found, nil
}

// add records a node. A folder that is only on the path to a copied file gets a fixed mode, so that its
// real mode doesn't affect the key.
func (s *selection) add(in input, n node, copied bool) {
	name := path.Join(in.folder(), n.name)
	mode := n.info.Mode() & (fs.ModeType | fs.ModePerm)
	switch _, known := s.entries[name]; {
	case n.isLink():
		s.entries[name] = entry{n, fs.ModeSymlink | 0o777}
	case copied:
		s.entries[name] = entry{n, in.chmod.apply(mode)}
	case !known:
		s.entries[name] = entry{n, fs.ModeDir | 0o755}
	}
}
