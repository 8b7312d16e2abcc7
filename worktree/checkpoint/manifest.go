package checkpoint

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// A manifest is one record of the tree, and the stat cache for the next.
type manifest struct {
	idSize   int
	epoch    epoch // in which all ignore rules were last taken on trust
	excludes string
	rules    map[string]ruleFile // by folder
	dirs     map[string][]entry  // by folder, "" or "a/b/"; sorted by name
}

// A ruleFile is a .gitignore. What a box writes to one is seen, but not obeyed.
type ruleFile struct {
	obeyed string
	seen   id
}

type entry struct {
	name string
	version
	stamp uint64 // zero if the file has to be read again
}

// stampOf condenses what changes when a file does. A box can't set ctime.
func stampOf(st *unix.Stat_t) uint64 {
	h := uint64(14695981039346656037)
	for _, n := range [...]int64{st.Size, st.Mtim.Nano(), st.Ctim.Nano()} {
		h = (h ^ uint64(n)) * 0x9e3779b97f4a7c15 //nolint:gosec // only the bits matter
		h ^= h >> 32
	}
	return h | 1
}

func findEntry(entries []entry, name string) entry {
	i, ok := slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
	if !ok {
		return entry{}
	}
	return entries[i]
}

func (m *manifest) at(path string) version {
	i := strings.LastIndexByte(path, '/') + 1
	return findEntry(m.dirs[path[:i]], path[i:]).version
}

func (m *manifest) count() (files int) {
	for _, entries := range m.dirs {
		for i := range entries {
			if !entries[i].isDir() {
				files++
			}
		}
	}
	return files
}

const (
	manifestMagic = "box manifest 1\n"
	unreadBit     = 1 << 16
)

func (m *manifest) encode() []byte {
	b := append(make([]byte, 0, (len(m.dirs)+m.count())*(m.idSize+48)), manifestMagic...)
	number := func(n uint64) { b = binary.AppendUvarint(b, n) }
	text := func(s string) { number(uint64(len(s))); b = append(b, s...) }
	number(uint64(m.idSize)) //nolint:gosec // 20 or 32
	number(uint64(m.epoch))
	text(m.excludes)
	number(uint64(len(m.rules)))
	for dir, r := range m.rules {
		text(dir)
		text(r.obeyed)
		text(string(r.seen))
	}
	number(uint64(len(m.dirs)))
	for dir, entries := range m.dirs {
		text(dir)
		number(uint64(len(entries)))
		for _, e := range entries {
			if e.Unread {
				e.Mode |= unreadBit
			}
			text(e.name)
			number(uint64(e.Mode))
			text(string(e.ID))
			number(e.Inode)
			number(e.stamp)
		}
	}
	return binary.LittleEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

// readManifest returns nil before the first record.
func (s Store) readManifest() (*manifest, error) {
	data, err := os.ReadFile(s.path(manifestFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	end := len(data) - 4
	if end < len(manifestMagic) || string(data[:len(manifestMagic)]) != manifestMagic ||
		crc32.ChecksumIEEE(data[:end]) != binary.LittleEndian.Uint32(data[end:]) {
		return nil, s.damaged(manifestFile)
	}
	all, at := string(data), len(manifestMagic) // names and ids are slices of all
	number := func() uint64 {
		n, size := binary.Uvarint(data[at:])
		at += size
		return n
	}
	length := func() int { return int(number()) } //nolint:gosec // encode wrote an int
	text := func() string {
		n := length()
		at += n
		return all[at-n : at]
	}
	m := &manifest{idSize: length(), epoch: epoch(number()), excludes: text(), rules: map[string]ruleFile{}, dirs: map[string][]entry{}}
	for range length() {
		dir := text()
		m.rules[dir] = ruleFile{obeyed: text(), seen: id(text())}
	}
	for range length() {
		dir := text()
		entries := make([]entry, length())
		for i := range entries {
			name, mode := text(), number()
			entries[i] = entry{name, version{uint32(mode & 0xffff), id(text()), mode&unreadBit != 0, number()}, number()}
		}
		m.dirs[dir] = entries
	}
	return m, nil
}

func (s Store) recorded() bool {
	_, err := os.Lstat(s.path(manifestFile))
	return !errors.Is(err, os.ErrNotExist)
}
