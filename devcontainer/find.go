package devcontainer

import (
	"errors"
	"io/fs"
	"path"
	"strings"
)

const (
	configDir  = ".devcontainer"
	configName = "devcontainer.json"
)

// Folder returns the folder of the project that the file is for: the one that holds its .devcontainer, or else the top.
func (c *Config) Folder() string {
	if i := strings.LastIndex(c.File, "/"+configDir+"/"); i >= 0 {
		return c.File[:i]
	} else if path.Base(c.File) == "."+configName {
		return path.Dir(c.File)
	}
	return "."
}

// Find lists the configuration files at the project's top, in the specification's order:
// .devcontainer/devcontainer.json, .devcontainer.json, then those one folder below .devcontainer, by
// name. It opens none of them. A file that exists but is unusable is still listed, so that Read can
// report why.
func Find(files fs.FS) ([]string, error) { return findIn(files, ".") }

// FindNearest is like [Find]. If the top has none, it lists those of the nearest folder that has any,
// from dir upwards. dir is a slash path within the project.
func FindNearest(files fs.FS, dir string) ([]string, error) {
	found, err := Find(files)
	for ; len(found) == 0 && err == nil && dir != "." && fs.ValidPath(dir); dir = path.Dir(dir) {
		found, err = findIn(files, dir)
	}
	return found, err
}

// IsDefault reports whether a file from [Find] is the one to use without asking, as one in a subfolder of .devcontainer is not.
func IsDefault(file string) bool { return path.Base(path.Dir(path.Dir(file))) != configDir }

func findIn(files fs.FS, top string) ([]string, error) {
	p, configs := Project{Files: files}, path.Join(top, configDir)
	candidates := []string{path.Join(configs, configName), path.Join(top, "."+configName)}
	if dir, err := p.folder(configs); err == nil {
		entries, err := fs.ReadDir(files, dir)
		if err != nil {
			return nil, fileError(configs, err)
		}
		for _, entry := range entries {
			name := path.Join(configs, entry.Name())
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
