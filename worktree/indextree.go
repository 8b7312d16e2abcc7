//go:build linux

package worktree

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

// lists reports whether the index has exactly the files of tree. It hashes the entries
// itself, so a forged index can't fool it.
func (ix index) lists(tree string, format objectFormat) bool {
	odd := func(e indexEntry) bool {
		return len(e.path) > unix.PathMax || !slices.Contains([]uint32{0o100644, 0o100755, 0o120000, 0o160000}, e.gitMode())
	}
	return tree != "" && !slices.ContainsFunc(ix.entries, odd) && hex.EncodeToString(hashTree(ix.entries, 0, format)) == tree
}

func (e indexEntry) gitMode() uint32 { return binary.BigEndian.Uint32(e.mode) }

// hashTree returns the id of the tree that holds entries. The first prefix bytes of
// each entry's path are the path of that tree.
func hashTree(entries []indexEntry, prefix int, format objectFormat) []byte {
	var text []byte
	for len(entries) > 0 {
		first, n := entries[0], 1
		name, _, nested := bytes.Cut(first.path[prefix:], []byte("/"))
		mode, id := first.gitMode(), first.id
		if nested {
			dir := first.path[:prefix+len(name)+1]
			for n < len(entries) && bytes.HasPrefix(entries[n].path, dir) {
				n++
			}
			mode, id = 0o40000, hashTree(entries[:n], len(dir), format)
		}
		text, entries = fmt.Appendf(text, "%o %s\x00%s", mode, name, id), entries[n:]
	}
	return format.sum(frame("tree", text))
}

// listing formats the entries like git ls-tree -r -z, with only the fields that
// [parseTree] reads.
func (ix index) listing() (text []byte) {
	for _, e := range ix.entries {
		text = fmt.Appendf(text, "%06o - %x\t%s\x00", e.gitMode(), e.id, e.path)
	}
	return text
}
