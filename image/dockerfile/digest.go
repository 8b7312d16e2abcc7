package dockerfile

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"slices"

	"box/image/internal/inode"
)

// Key returns a digest of everything that the image is made from: the canonical Dockerfile, and the
// names, modes and contents of the files it uses. For a download it covers the URL, not the contents.
func (b *Build) Key() (string, error) { return b.digest("key", (*tree).copyTo) }

// Stamp is like Key but reads only metadata. If the stamp is unchanged, so is the key.
func (b *Build) Stamp() (string, error) { return b.digest("stamp", (*tree).writeStamp) }

func (b *Build) digest(kind string, writeFile func(*tree, io.Writer, node) error) (string, error) {
	s, err := b.selectFiles()
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	record := fmt.Appendf(nil, "%s %q\n", kind, b.plan.render(Packing{}, s.has))
	for _, x := range b.plan.extras {
		record = fmt.Appendf(record, "%q %o %q %q\n", x.name, x.mode, x.text, x.checksum)
		if x.url != nil {
			record = fmt.Appendf(record, "%q\n", x.url)
		}
	}
	sum.Write(record)
	for _, name := range slices.Sorted(maps.Keys(s.entries)) {
		e := s.entries[name]
		sum.Write(fmt.Appendf(nil, "%q %o %q\n", name, e.mode, e.target))
		// A folder's times and id are left out, because they also change with files that aren't used.
		if e.mode.IsRegular() {
			sum.Write(fmt.Appendf(nil, "%d\n", e.info.Size()))
			if err := writeFile(s.tree, sum, e.node); err != nil {
				return "", position{file: b.recipe.source.Dockerfile}.wrap(err)
			}
		}
	}
	return hex.EncodeToString(sum.Sum(nil)), nil
}

// writeStamp writes a value that changes whenever the file's contents do.
func (t *tree) writeStamp(w io.Writer, n node) (err error) {
	if object, ok := n.info.Sys().(interface{ ObjectID() string }); ok {
		_, err = fmt.Fprintln(w, object.ObjectID())
	} else if number, mtime, ctime, ok := inode.Stat(n.info); ok {
		// A program can put the mtime back, but not the ctime.
		_, err = fmt.Fprintln(w, number, mtime, ctime)
	} else {
		err = t.copyTo(w, n)
	}
	return err
}
