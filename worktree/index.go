//go:build linux

package worktree

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"slices"
)

var errIndex = errors.New("the index is damaged")

// index is a git index, ready to be copied.
type index struct {
	main       file
	shared     file // the other half of a split index
	sharedName string
	// staged is a digest of the entries. It leaves out their stat data, so refreshing
	// the index doesn't change it.
	staged  string
	entries []indexEntry
	// concealed lists the files whose skip-worktree bit [index.unskipped] cleared in entries.
	concealed []string
}

func readIndex(dir folder, format objectFormat) (index, error) {
	main, err := dir.readFile("index", maxTable)
	if err != nil || main.data == nil {
		return index{}, err
	}
	ix := index{main: main}
	entries, link, err := parseIndex(main.data, format)
	if err != nil {
		return index{}, err
	}
	if id := link.take(format.hashSize()); len(bytes.Trim(id, "\x00")) > 0 {
		ix.sharedName = "sharedindex." + hex.EncodeToString(id)
		// Don't watch the shared index. Git touches it on every read, and its name is
		// the hash of its contents anyway.
		dir.watch = nil
		if ix.shared, err = dir.readFile(ix.sharedName, maxTable); err != nil {
			return index{}, err
		}
		base, _, err := parseIndex(ix.shared.data, format)
		if err != nil {
			return index{}, err
		}
		entries = joinSplit(base, entries, link)
	}
	ix.staged, ix.entries = digestEntries(entries), entries
	return ix, nil
}

// copyTo writes the index into dir. It keeps the index's mtime, which git uses to find
// the "racily clean" entries that it must check again.
func (ix index) copyTo(dir folder) error {
	if ix.main.data == nil {
		return dir.remove("index")
	}
	if ix.sharedName != "" {
		if err := dir.write(ix.sharedName, ix.shared.data); err != nil {
			return err
		}
	}
	return dir.writeFile("index", ix.main)
}

type indexEntry struct {
	path, mode, id []byte
	stat           []byte // what precedes the id: times, device, inode, mode, owner, size
	flags          uint64 // stage, assume-unchanged, skip-worktree, intent-to-add
}

// digestEntries XORs the hashes of the entries, so their order does not matter.
func digestEntries(entries []indexEntry) string {
	var total [sha256.Size]byte
	var buf []byte
	for _, e := range entries {
		buf = binary.BigEndian.AppendUint64(buf[:0], e.flags)
		buf = append(append(append(buf, e.mode...), e.id...), e.path...)
		for i, b := range sha256.Sum256(buf) {
			total[i] ^= b
		}
	}
	return hex.EncodeToString(total[:])
}

// parseIndex reads versions 2 to 4 of gitformat-index(5). It also returns the
// link extension, which is empty unless the index is split.
func parseIndex(data []byte, format objectFormat) (entries []indexEntry, link *cursor, err error) {
	const extended, nameLength = 0x4000, 0x0fff
	c := &cursor{data: data}
	signature, version, count := string(c.take(4)), c.number(4), c.number(4)
	if signature != "DIRC" || version < 2 || version > 4 {
		return nil, nil, errIndex
	}
	var previous []byte
	for pathBytes := 0; count > 0 && !c.short; count-- {
		start := len(c.data)
		var e indexEntry
		if e.stat = c.take(40); c.short {
			break
		}
		e.mode = e.stat[24:28]
		e.id = c.take(format.hashSize())
		flags := c.number(2)
		if flags&extended != 0 {
			flags |= c.number(2) << 16
		}
		e.flags = flags &^ (extended | nameLength)
		if version == 4 {
			kept := previous[:len(previous)-min(c.varint(), len(previous))]
			e.path = slices.Concat(kept, c.cString())
		} else {
			e.path = c.cString()
			c.take((8 - (start-len(c.data))%8) % 8)
		}
		// Version 4 compresses common prefixes, so a small file can expand to huge paths.
		if pathBytes += len(e.path); pathBytes > maxTable {
			return nil, nil, errIndex
		}
		entries, previous = append(entries, e), e.path
	}
	link = &cursor{}
	for len(c.data) > format.hashSize() {
		if name, body := string(c.take(4)), c.take(c.length()); name == "link" {
			link.data = body
		}
	}
	if c.short {
		return nil, nil, errIndex
	}
	return entries, link, nil
}

// joinSplit applies a split index's changes to the entries of its shared half.
func joinSplit(base, changes []indexEntry, link *cursor) []indexEntry {
	deleted, replaced := link.bitmap(len(base)), link.bitmap(len(base))
	var entries []indexEntry
	for i, e := range base {
		if replaced[i] && len(changes) > 0 {
			changes[0].path = e.path
			e, changes = changes[0], changes[1:]
		}
		if !deleted[i] {
			entries = append(entries, e)
		}
	}
	return append(entries, changes...)
}
