package devcontainer

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"box/devcontainer/jsonc"
	"box/worktree/hint"
	"box/worktree/safefile"
)

var errOutside = hint.With(errors.New("is outside the project"), "box reads only the project's own files: copy it into the project")

// missingError matches fs.ErrNotExist, and its text reads well after a file's name.
type missingError struct{}

func (missingError) Error() string        { return "does not exist" }
func (missingError) Is(target error) bool { return target == fs.ErrNotExist }

// within returns name relative to dir, and reports whether it is inside. Both are clean and absolute.
func within(dir, name string) (string, bool) {
	if name == dir {
		return ".", true
	}
	return strings.CutPrefix(name, strings.TrimSuffix(dir, "/")+"/")
}

// join resolves name, as written in a file in dir, to a path from the project's top folder. If that is
// outside the project, the result is absolute. join doesn't touch the file system.
func (p Project) join(dir, name string) string {
	if !path.IsAbs(name) {
		if !path.IsAbs(dir) {
			dir = path.Join(p.Path, dir)
		}
		name = path.Join(dir, name)
	}
	name = path.Clean(name)
	if rel, ok := within(p.Path, name); ok && p.Path != "" {
		return rel
	}
	return name
}

// resolve follows the symlinks in a path from join, one at a time, so that
// nothing outside the project is looked at. Its errors start with the name.
func (p Project) resolve(name string) (string, fs.FileInfo, error) {
	if !fs.ValidPath(name) {
		return "", nil, fmt.Errorf("%s %w", name, errOutside)
	}
	var lastLink string
	resolved, err := safefile.Resolve(name, func(element string) (string, error) {
		target, err := safefile.LinksIn(p.Files)(element)
		if target != "" {
			lastLink = element
		}
		// Follow an absolute link if it leads back into the project, whose top folder is then "/".
		if inside, ok := within(p.Path, target); ok && path.IsAbs(target) && p.Path != "" {
			return "/" + inside, nil
		}
		return target, err
	})
	var info fs.FileInfo
	if err == nil {
		info, err = fs.Lstat(p.Files, resolved)
	}
	switch {
	case errors.Is(err, safefile.ErrEscapes):
		return "", nil, fmt.Errorf("%s, through the symlink %s, %w", name, lastLink, errOutside)
	case errors.Is(err, syscall.ELOOP):
		return "", nil, fmt.Errorf("%s leads to a loop of symlinks", name)
	case err != nil:
		return "", nil, fileError(name, err)
	}
	return resolved, info, nil
}

func fileError(name string, err error) error {
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return fmt.Errorf("%s %w", name, missingError{})
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s can't be read: %w", name, err)
}

// file resolves the path of a small regular file. Opening a FIFO would hang.
func (p Project) file(name string) (string, error) {
	resolved, info, err := p.resolve(name)
	switch {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file", name)
	case info.Size() > jsonc.MaxSize:
		return "", fmt.Errorf("%s is larger than 1 MiB", name)
	}
	return resolved, nil
}

func (p Project) folder(name string) (string, error) {
	resolved, info, err := p.resolve(name)
	if err == nil && !info.IsDir() {
		return "", fmt.Errorf("%s is not a folder", name)
	}
	return resolved, err
}

func (p Project) read(name string) ([]byte, error) {
	resolved, err := p.file(name)
	if err != nil {
		return nil, err
	}
	f, err := p.Files.Open(resolved)
	if err != nil {
		return nil, fileError(name, err)
	}
	defer f.Close()
	// Limit the read too: a running box may have grown the file since its size was checked.
	data, err := safefile.ReadAll(f, jsonc.MaxSize)
	if err != nil {
		return nil, fileError(name, err)
	}
	return data, nil
}
