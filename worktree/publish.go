//go:build linux

package worktree

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// publish copies the objects that git created in s to the host's repository.
func (h *checkout) publish(s *scratch) error {
	var names []string
	err := s.dir.walk("objects", func(name string, isDir bool) (bool, error) {
		if !isDir {
			names = append(names, name)
		}
		return name != "objects/info", nil
	})
	if err != nil {
		return err
	}
	// Git starts using a pack once its .idx file exists, so copy those last.
	for _, indexes := range []bool{false, true} {
		for _, name := range names {
			if strings.HasSuffix(name, ".idx") != indexes || h.common.has(name) {
				continue
			}
			if err := copyObject(s.dir, h.common, name); err != nil {
				return err
			}
		}
	}
	return nil
}

func copyObject(from, to folder, name string) error {
	in, err := from.root.Open(from.rel(name))
	if err != nil {
		return err
	}
	defer in.Close()
	if err := to.mkdir(filepath.Dir(name)); err != nil {
		return err
	}
	// If an interruption leaves this file behind, git gc removes it because of its tmp_ prefix.
	temp := to.rel("objects/tmp_" + rand.Text())
	out, err := to.root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o444)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	if err = errors.Join(err, out.Close()); err == nil {
		err = to.root.Rename(temp, to.rel(name))
	}
	if err != nil {
		_ = to.root.Remove(temp)
	}
	return err
}
