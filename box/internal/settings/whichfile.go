//go:build linux

package settings

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"box/devcontainer"
	"box/worktree/hint"
)

var errSeveralFiles = errors.New("the project has several devcontainer files, and none is the default")

// chooseFile picks the devcontainer file, given the --config flag as typed and
// the box's earlier choice. It also returns the files that the user could have chosen instead.
func (r *Request) chooseFile(files fs.FS, chosen, before string) (file string, others []string, err error) {
	if chosen == "" && before != "" {
		return before, nil, nil
	}
	found, err := devcontainer.Find(files)
	if err != nil {
		return "", nil, hint.Or(err, DevcontainerHint)
	}
	choices := "choose with --config: " + strings.Join(append(slices.Clone(found), NoDevcontainer), ", ")
	switch {
	case chosen != "":
		if file = r.findNamed(files, chosen); file == "" {
			return "", nil, hint.Errorf(choices, "the project has no devcontainer file %s", chosen)
		}
		return file, nil, nil
	case len(found) == 0:
		return "", nil, nil
	case len(found) > 1 && strings.Count(found[0], "/") > 1:
		return "", nil, hint.With(errSeveralFiles, choices)
	}
	return found[0], found[1:], nil
}

// findNamed looks for a file, or a folder with a devcontainer.json in it. The name
// may start at the current folder, at the project's top or at .devcontainer.
func (r *Request) findNamed(files fs.FS, name string) string {
	for _, dir := range []string{r.Dir, r.Project, filepath.Join(r.Project, ".devcontainer")} {
		if filepath.IsAbs(name) {
			dir = ""
		}
		relative, _ := filepath.Rel(r.Project, filepath.Join(dir, name))
		for _, file := range []string{relative, path.Join(relative, "devcontainer.json")} {
			if info, err := fs.Stat(files, file); err == nil && !info.IsDir() {
				return file
			}
		}
	}
	return ""
}
