package feature

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
)

const (
	maxSize    = 64 << 20 // of one Feature, packed or not
	maxEntries = 10_000   // files, folders and links in one Feature
	maxLinks   = 16       // in one chain of links in an archive
	maxPath    = 1024
)

var (
	errTooLarge = problem("have its install.sh download what is large", "it is larger than %d MiB", maxSize>>20)
	errTooMany  = problem("have its install.sh download what is large", "it has more than %d files", maxEntries)
)

// A file is a regular file or a folder. Links are replaced by what they lead
// to, so that no engine has to unpack one.
type file struct {
	mode fs.FileMode
	data []byte
}

var folderEntry = file{mode: fs.ModeDir | 0o755}

// regular returns a regular file that keeps only mode's executable bit. The other bits differ between
// checkouts.
func regular(mode fs.FileMode, data []byte) file {
	if mode&0o100 != 0 {
		return file{0o755, data}
	}
	return file{0o644, data}
}

// A tree is a Feature's contents, by clean slash path.
type tree map[string]file

// add stores f and the folders above it.
func (t tree) add(name string, f file) error {
	if old, ok := t[name]; ok && old.mode.IsDir() != f.mode.IsDir() {
		return fmt.Errorf("%q is both a file and a folder", name)
	}
	if t[name] = f; len(t) > maxEntries {
		return errTooMany
	}
	if parent := path.Dir(name); parent != "." && !t[parent].mode.IsDir() {
		return t.add(parent, folderEntry)
	}
	return nil
}

func (t tree) names() []string { return slices.Sorted(maps.Keys(t)) }

func (t tree) size() (total int) {
	for _, f := range t {
		total += len(f.data)
	}
	return total
}

func (t tree) digest() string {
	sum := sha256.New()
	for _, name := range t.names() {
		sum.Write(fmt.Appendf(nil, "%q %o %d\n", name, t[name].mode, len(t[name].data)))
		sum.Write(t[name].data)
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}
