package dockerfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
	"syscall"

	"box/worktree/safefile"
)

const maxTextFile = 1 << 20

// A tree is a folder whose symlinks this package resolves itself, instead of the file system. It looks
// up each name only once, so the files that were checked are the ones that get packed.
type tree struct {
	files fs.FS
	root  string
	seen  map[string]node
}

// A node is a file in a tree. Its name is relative to the tree, and passes through no symlink.
type node struct {
	name   string
	info   fs.FileInfo
	target string
}

func (n node) isLink() bool { return n.info.Mode()&fs.ModeSymlink != 0 }

func newTree(files fs.FS, root string) *tree { return &tree{files, root, map[string]node{}} }

func (t *tree) lstat(name string) (n node, err error) {
	if n, ok := t.seen[name]; ok {
		return n, nil
	}
	if path.Base(name) == ".git" {
		return n, fs.ErrNotExist
	}
	n.name = name
	if n.info, err = fs.Lstat(t.files, path.Join(t.root, name)); err != nil {
		return n, err
	}
	if n.isLink() {
		if n.target, err = fs.ReadLink(t.files, path.Join(t.root, name)); err != nil {
			return n, err
		}
	}
	t.seen[name] = n
	return n, nil
}

// resolve follows name's symlinks as the kernel would. It also returns each symlink and folder that it
// passed through, because the archive must contain those too.
func (t *tree) resolve(name string) (end node, visited []node, err error) {
	if path.IsAbs(name) {
		return end, nil, safefile.ErrEscapes
	}
	resolved, err := safefile.Resolve(name, func(element string) (string, error) {
		if last := len(visited) - 1; last >= 0 && !visited[last].isLink() && !visited[last].info.IsDir() {
			return "", fs.ErrNotExist
		}
		n, err := t.lstat(element)
		if err != nil {
			return "", err
		}
		if visited = append(visited, n); path.IsAbs(n.target) {
			return "", safefile.ErrEscapes
		}
		return n.target, nil
	})
	if err == nil {
		end, err = t.lstat(resolved)
	} else if errors.Is(err, syscall.ELOOP) {
		err = errors.New("too many links")
	}
	return end, visited, err
}

// copyTo writes a regular file's contents. It fails if the file's size has changed since lstat.
func (t *tree) copyTo(w io.Writer, n node) error {
	file, err := t.files.Open(path.Join(t.root, n.name))
	if err != nil {
		return err
	}
	defer file.Close()
	now, err := file.Stat()
	if err != nil {
		return err
	}
	if now.Mode().IsRegular() && now.Size() == n.info.Size() {
		if _, err = io.CopyN(w, file, now.Size()); !errors.Is(err, io.EOF) {
			return err
		}
	}
	return refuse("try again, or list it in .dockerignore", "%q changed while it was being read", n.name)
}

// readText reads a Dockerfile or an ignore file.
func (t *tree) readText(name string) (string, error) {
	n, _, err := t.resolve(name)
	switch {
	case errors.Is(err, safefile.ErrEscapes):
		return "", refuse("put the file itself in the project", "the file is outside the project")
	case errors.Is(err, fs.ErrNotExist):
		return "", fs.ErrNotExist
	case err != nil:
		return "", err
	case !n.info.Mode().IsRegular():
		return "", errors.New("not a regular file")
	case n.info.Size() > maxTextFile:
		return "", fmt.Errorf("the file is larger than %d MiB", maxTextFile>>20)
	}
	var text strings.Builder
	if err := t.copyTo(&text, n); err != nil {
		return "", err
	}
	if strings.ContainsRune(text.String(), 0) {
		return "", refuse("save it as UTF-8", "the file is binary or UTF-16")
	}
	// BuildKit's lexers print a warning to stderr for invalid UTF-8, even in a comment.
	return strings.ToValidUTF8(text.String(), "\uFFFD"), nil
}

func openContext(source Source) (*tree, error) {
	n, _, err := newTree(source.Files, ".").resolve(source.Context)
	switch {
	case errors.Is(err, safefile.ErrEscapes):
		return nil, refuse("use a folder in the project", "the context %q is outside the project", source.Context)
	case errors.Is(err, fs.ErrNotExist) || err == nil && !n.info.IsDir():
		return nil, refuse("use a folder in the project", "the context %q is not a folder", source.Context)
	case err != nil:
		return nil, err
	}
	return newTree(source.Files, n.name), nil
}
