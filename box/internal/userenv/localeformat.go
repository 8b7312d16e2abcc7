package userenv

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"iter"
	"path/filepath"
)

const (
	maxCategorySize = 16 << 20
	archiveMagic    = 0xde020109
	// maxArchiveIndex is many times what an archive with every locale needs.
	maxArchiveIndex = 1 << 20
)

// categories are the files of a compiled glibc locale, indexed by category number. The gap is
// LC_ALL.
var categories = [...]string{
	"LC_CTYPE", "LC_NUMERIC", "LC_TIME", "LC_COLLATE", "LC_MONETARY", "LC_MESSAGES/SYS_LC_MESSAGES", "",
	"LC_PAPER", "LC_NAME", "LC_ADDRESS", "LC_TELEPHONE", "LC_MEASUREMENT", "LC_IDENTIFICATION",
}

// magic returns the number that a category's file starts with: the date of its format, XORed with
// the category.
func magic(category int) uint32 {
	date := map[string]uint32{"LC_CTYPE": 0x20090720, "LC_COLLATE": 0x20051014}[categories[category]]
	return cmp.Or(date, 0x20031115) ^ uint32(category&0xff)
}

// A locale reads up to limit bytes of one of its categories.
type locale func(category int, limit int64) []byte

// format returns a signature that is the same for locales that one glibc can load. It is "" if a
// locale is incomplete or has an unrecognised file.
//
// The signature is each file's magic number and item count. An unexpected count makes glibc refuse
// the file, or even abort.
func (l locale) format() string {
	var format []byte
	for i, file := range categories {
		if file == "" {
			continue
		}
		header := l(i, 8)
		if len(header) < 8 || binary.NativeEndian.Uint32(header) != magic(i) {
			return ""
		}
		if file == "LC_CTYPE" {
			header = header[:4] // the item count here varies by language
		}
		format = append(format, header...)
	}
	return hex.EncodeToString(format)
}

func localeInFolder(dir string) locale {
	return func(category int, limit int64) []byte {
		return readAt(filepath.Join(dir, categories[category]), 0, limit)
	}
}

// localesInArchive lists the locales in a locale-archive file. It skips damaged entries.
func localesInArchive(path string) iter.Seq2[string, locale] {
	decode := func(offset uint32, into any) bool {
		_, err := binary.Decode(readAt(path, int64(offset), int64(binary.Size(into))), binary.NativeEndian, into)
		return err == nil
	}
	return func(yield func(string, locale) bool) {
		var header struct {
			Magic, _       uint32
			Slots, Strings struct{ Offset, Used, Size uint32 }
		}
		if !decode(0, &header) || header.Magic != archiveMagic {
			return
		}
		names := readAt(path, int64(header.Strings.Offset), min(int64(header.Strings.Used), maxArchiveIndex))
		// A slot of the hash table has a hash, the offset of a name, and the offset of a record.
		const slotSize = 12
		slots := readAt(path, int64(header.Slots.Offset), min(int64(header.Slots.Size)*slotSize, maxArchiveIndex))
		for ; len(slots) >= slotSize; slots = slots[slotSize:] {
			start, offset := int64(binary.NativeEndian.Uint32(slots[4:])-header.Strings.Offset), binary.NativeEndian.Uint32(slots[8:])
			if offset == 0 || start >= int64(len(names)) {
				continue
			}
			read := func(category int, limit int64) []byte {
				var record struct {
					_     uint32
					Files [len(categories)]struct{ Offset, Size uint32 }
				}
				if !decode(offset, &record) {
					return nil
				}
				file := record.Files[category]
				return readAt(path, int64(file.Offset), min(int64(file.Size), limit))
			}
			if name, _, _ := bytes.Cut(names[start:], []byte{0}); isName(string(name)) && !yield(string(name), read) {
				return
			}
		}
	}
}
