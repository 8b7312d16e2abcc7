package devcontainer

import (
	"errors"
	"io/fs"
	"path"
)

const (
	configDir  = ".devcontainer"
	configName = "devcontainer.json"
)

// Find lists the project's configuration files in the specification's order:
// .devcontainer/devcontainer.json, .devcontainer.json, then those one folder below .devcontainer, by
// name. It opens none of them. A file that exists but is unusable is still listed, so that Read can
// report why.
func Find(files fs.FS) ([]string, error) {
	p := Project{Files: files}
	candidates := []string{path.Join(configDir, configName), "." + configName}
	if dir, err := p.folder(configDir); err == nil {
		entries, err := fs.ReadDir(files, dir)
		if err != nil {
			return nil, fileError(configDir, err)
		}
		for _, entry := range entries {
			name := path.Join(configDir, entry.Name())
			if entry.Type().IsRegular() {
				continue
			}
			if _, err := p.folder(name); err == nil {
				candidates = append(candidates, path.Join(name, configName))
			}
		}
	}
	var found []string
	for i, name := range candidates {
		_, _, err := p.resolve(name)
		// Containers leave folders here, such as a database's, that the user can't enter.
		private := i >= 2 && errors.Is(err, fs.ErrPermission)
		if !private && !errors.Is(err, fs.ErrNotExist) {
			found = append(found, name)
		}
	}
	return found, nil
}
