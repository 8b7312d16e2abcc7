//go:build linux

package worktree

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
)

const maxStores = 32

// store is a folder of objects on the host that a box borrows.
type store struct {
	path       string
	alternates bool // it lists further stores, by host paths that don't exist in a box
}

// target returns where the store is mounted in a box. It depends only on the store's
// path, so it stays the same when other stores change.
func (s store) target() string {
	sum := sha256.Sum256([]byte(s.path))
	return fmt.Sprintf("/.box/objects/%x", sum[:6])
}

// stores returns the objects folder of r and those of its alternates that the box may
// see. skipped says why each of the others was left out.
func (p Private) stores(r *repository) (stores []store, skipped []error, err error) {
	own := r.common.path("objects")
	info, err := r.common.lstat("objects")
	if err != nil {
		return nil, nil, err
	}
	if info.Mode()&fs.ModeSymlink != 0 {
		return nil, nil, fmt.Errorf("%q %w", own, ErrSymlink)
	}
	for queue := []string{own}; len(stores) < len(queue); {
		path := queue[len(stores)]
		lines, err := readAlternates(path, r.common.watch)
		if err != nil {
			return nil, nil, err
		}
		stores = append(stores, store{path, len(lines) > 0})
		for _, line := range lines {
			next, err := resolveWatched(path, line, r.common.watch)
			switch {
			case err != nil:
				skipped = append(skipped, err)
			case !p.mayRead(next):
				skipped = append(skipped, outsideError(next))
			case !slices.Contains(queue, next):
				queue = append(queue, next)
			}
			if len(queue)+len(skipped) > maxStores {
				return nil, nil, errors.New("too many alternates")
			}
		}
	}
	return stores, skipped, nil
}

func readAlternates(path string, w watch) ([]string, error) {
	objects, err := openFolder(path, w)
	if err != nil {
		return nil, err
	}
	defer objects.close()
	// info must be a real folder, because mountStores may mount over it.
	if info, err := objects.lstat("info"); err == nil && !info.IsDir() {
		return nil, fmt.Errorf("%q is not a folder", objects.path("info"))
	}
	data, err := objects.read("info/alternates", maxStores*maxLine)
	return slices.DeleteFunc(strings.Split(string(data), "\n"), func(line string) bool {
		return line == "" || line[0] == '#'
	}), err
}

func (p Private) mountStores(layout *Layout, stores []store) {
	for _, s := range stores {
		layout.mount(Mount{Source: s.path, Target: s.target()})
		if s.alternates {
			// Hide the alternates file, or git would complain about its host paths at
			// every command.
			layout.mount(Mount{Source: p.emptyFolder(), Target: s.target() + "/info"})
		}
	}
}
