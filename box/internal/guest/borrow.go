//go:build linux

package guest

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

const (
	// markFile holds the last Borrow and then its loans, as two JSON values, so
	// that a routine start reads only the first.
	markFile = ".box-borrowed"
	// tempFile is where a file is written before it gets its name.
	tempFile    = markFile + ".tmp"
	maxMarkSize = 16 << 20
)

// A Borrow makes what the image has in one folder appear in a folder of the
// box's home. What the box has made or changed there always wins.
type Borrow struct {
	// From is the image's folder. If it is empty or missing, what was borrowed
	// earlier is only given back.
	From string
	// To is made if there is a From. No two Borrows may have the same.
	To string
	// Version names the image. Nothing is done again until a field changes.
	Version string
	// Shallow makes each folder in From one symlink, and takes nothing else.
	Shallow bool
}

// A loan is a symlink, a copy or a folder that a Borrow put in To.
type loan struct {
	Name   string
	Folder bool   `json:",omitzero"`
	Sum    string `json:",omitzero"` // of a copy
}

// apply runs before any process of the box does, so nothing races with it.
func (b Borrow) apply() error {
	if b.To == "" {
		return nil
	}
	lends := b.lends()
	if lends {
		if err := os.MkdirAll(b.To, 0o750); err != nil {
			return err
		}
	}
	to, err := os.OpenRoot(b.To)
	if err != nil {
		return err
	}
	defer to.Close()

	last, loans := readMark(to, b)
	if last == b {
		return nil
	}
	// Starting afresh also serves a path that is now of another kind.
	for _, l := range slices.Backward(loans) {
		if ownPath(b.To, l.Name) && l.unchanged(to, last.From) {
			_ = to.Remove(l.Name) // a folder stays if the box has something in it
		}
	}
	if !lends {
		return to.RemoveAll(markFile)
	}
	head, headErr := json.Marshal(b)
	rest, restErr := json.Marshal(b.mirror(to))
	return errors.Join(headErr, restErr, place(to, markFile, slices.Concat(head, []byte("\n"), rest), 0o600))
}

// lends is false too where one folder holds the other, as for a user whose home is /.
func (b Borrow) lends() bool {
	if !isFolder(b.From) {
		return false
	}
	from, to := strings.TrimSuffix(filepath.Clean(b.From), "/")+"/", filepath.Clean(b.To)+"/"
	return !strings.HasPrefix(from, to) && !strings.HasPrefix(to, from)
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// readMark leaves out the loans if the last Borrow is the wanted one. A damaged mark is as none.
func readMark(to *os.Root, want Borrow) (last Borrow, loans []loan) {
	f, _, err := openRegular(to.OpenFile, markFile)
	if err != nil {
		return Borrow{}, nil
	}
	defer f.Close()
	mark := json.NewDecoder(io.LimitReader(f, maxMarkSize))
	if mark.Decode(&last) != nil || last != want && mark.Decode(&loans) != nil {
		return Borrow{}, nil
	}
	return last, loans
}

// unchanged reports whether the box has left a loan as it was made.
func (l loan) unchanged(to *os.Root, from string) bool {
	info, err := to.Lstat(l.Name)
	switch {
	case err != nil:
		return false
	case l.Folder:
		return info.IsDir()
	case l.Sum != "":
		if !info.Mode().IsRegular() {
			return false
		}
		data, err := readSmall(to.OpenFile, l.Name)
		return err == nil && sumOf(data, info.Mode()) == l.Sum
	}
	target, err := to.Readlink(l.Name)
	return err == nil && target == filepath.Join(from, l.Name)
}

// ownPath reports whether name is reached from top through no link or mount. The
// project is often mounted in the home, and box diff would miss a change made now.
func ownPath(top, name string) bool {
	if !fs.ValidPath(name) {
		return false
	}
	for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
		path := filepath.Join(top, dir)
		if info, err := os.Lstat(path); err != nil || !info.IsDir() || isMount(path) {
			return false
		}
	}
	return true
}

type opener func(name string, flag int, perm fs.FileMode) (*os.File, error)

// openRegular does not wait for the writer of a FIFO.
func openRegular(open opener, name string) (f *os.File, size int64, err error) {
	f, err = open(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, 0, err
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, 0, errors.Join(fs.ErrInvalid, f.Close())
	}
	return f, info.Size(), nil
}

// place writes a file whole or not at all, with exactly that mode.
func place(to *os.Root, name string, data []byte, mode fs.FileMode) error {
	_ = to.RemoveAll(tempFile)
	if err := errors.Join(to.WriteFile(tempFile, data, 0o600), to.Chmod(tempFile, mode)); err != nil {
		return err
	}
	return to.Rename(tempFile, name)
}
