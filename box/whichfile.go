//go:build linux

package box

import (
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"box/devcontainer"
)

var errSeveralFiles = errors.New("the project has several devcontainer files, and none is the default")

// chooseFile takes the flag as typed and the box's earlier choice. It also
// returns the files that the user could have chosen instead.
func (r *request) chooseFile(files fs.FS, flag, before string) (file string, others []string, err error) {
	if flag == "" && before != "" {
		return before, nil, nil
	}
	found, err := devcontainer.Find(files)
	if err != nil {
		return "", nil, orHint(err, withoutDevcontainer)
	}
	choices := "choose with --config: " + strings.Join(append(slices.Clone(found), NoDevcontainer), ", ")
	switch {
	case flag != "":
		if file = r.findNamed(files, flag); file == "" {
			return "", nil, problem(choices, "the project has no devcontainer file %s", flag)
		}
		return file, nil, nil
	case len(found) == 0:
		return "", nil, nil
	case len(found) > 1 && strings.Count(found[0], "/") > 1:
		return "", nil, withHint(errSeveralFiles, choices)
	}
	return found[0], found[1:], nil
}

// findNamed takes a file or its folder, from the current folder, the
// project's top or .devcontainer.
func (r *request) findNamed(files fs.FS, name string) string {
	for _, dir := range []string{r.Dir, r.project, filepath.Join(r.project, ".devcontainer")} {
		if filepath.IsAbs(name) {
			dir = ""
		}
		inside, _ := filepath.Rel(r.project, filepath.Join(dir, name))
		for _, file := range []string{inside, path.Join(inside, "devcontainer.json")} {
			if info, err := fs.Stat(files, file); err == nil && !info.IsDir() {
				return file
			}
		}
	}
	return ""
}

// lastChoice returns the file that the project's own box last ran with.
func (h *host) lastChoice(project string) string {
	for _, s := range h.statesOf(project) {
		if rec, err := s.load(); err == nil && rec.Shared {
			return rec.Settings.Devcontainer
		}
	}
	return ""
}
