//go:build linux

package worktree

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
)

// A hook folder past these limits is not copied.
const (
	maxHookFiles = 1000
	maxHookBytes = 16 << 20
)

// A HookFile is what git would record of a file. Its zero value is no file.
type HookFile struct {
	Mode uint32 // the mode as git records it
	Data string // the contents, or a symlink's target
}

// digest identifies the file's mode and contents. It is "" for no file.
func (h HookFile) digest() string {
	if h.Mode == 0 {
		return ""
	}
	return fmt.Sprintf("%o %x", h.Mode, sha256.Sum256([]byte(h.Data)))
}

func (h HookFile) is(entry staged) bool {
	return h.Mode == entry.mode && (h.Mode == 0 || entry.hasContents([]byte(h.Data)))
}

func (f folder) readHook(name string) (HookFile, error) {
	info, err := f.lstat(name)
	switch {
	case absent(err):
		return HookFile{}, nil
	case err != nil:
		return HookFile{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := f.root.Readlink(f.rel(name))
		return HookFile{modeSymlink, target}, err
	}
	data, err := f.read(name, maxHookBytes)
	if info.Mode()&0o100 != 0 {
		return HookFile{modeExecutable, string(data)}, err
	}
	return HookFile{modeRegular, string(data)}, err
}

// readHooks returns the files below dir by their relative paths. It returns
// none if dir is missing.
func readHooks(dir string, w watch) (map[string]HookFile, error) {
	files := map[string]HookFile{}
	w.identity(dir)
	f, err := openFolder(dir, w)
	if absent(err) {
		return files, nil
	} else if err != nil {
		return nil, err
	}
	defer f.close()
	size := 0
	return files, f.walk(".", func(name string, isDir bool) (bool, error) {
		if isDir {
			return true, nil
		}
		file, err := f.readHook(name)
		files[filepath.Clean(name)] = file
		if size += len(file.Data); size > maxHookBytes || len(files) > maxHookFiles {
			return false, fmt.Errorf("it has more than %d files or %d MiB", maxHookFiles, maxHookBytes>>20)
		}
		return false, err
	})
}

// writeHooks writes the files, and deletes those whose value is zero. It deletes
// first, because a new file may take a folder's place.
func (f folder) writeHooks(files map[string]HookFile) error {
	for name, file := range files {
		if file.Mode != 0 {
			continue
		}
		if err := f.remove(name); err != nil {
			return err
		}
		for dir := filepath.Dir(name); dir != "." && isEmptyFolder(f.path(dir)); dir = filepath.Dir(dir) {
			_ = f.remove(dir) // git doesn't see an empty folder
		}
	}
	for name, file := range files {
		if err := f.writeHook(name, file); err != nil {
			return err
		}
	}
	return nil
}

func (f folder) writeHook(name string, h HookFile) error {
	switch h.Mode {
	case 0:
		return nil
	case modeSymlink:
		if err := errors.Join(f.mkdir(filepath.Dir(name)), f.remove(name)); err != nil {
			return err
		}
		return f.root.Symlink(h.Data, f.rel(name))
	}
	return f.replace(name, file{data: []byte(h.Data)}, fs.FileMode(h.Mode)&fs.ModePerm)
}

// filesAt lists what a commit has at and below paths.
func (s *scratch) filesAt(ctx context.Context, commit string, paths []string) (map[string]staged, error) {
	if commit == "" {
		return nil, nil
	}
	out, err := s.run(ctx, "", append([]string{"ls-tree", "-r", "-z", commit, "--"}, paths...)...)
	return maps.Collect(parseTree(out)), err
}
