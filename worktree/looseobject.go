//go:build linux

package worktree

import (
	"crypto/sha1" //nolint:gosec // Git names objects by it.
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash/adler32"
	"math"
	"slices"
)

// writeObject does what git hash-object -w does, without starting a process.
func (s *scratch) writeObject(kind string, content []byte) (id string, err error) {
	object := frame(kind, content)
	id = hex.EncodeToString(s.format.sum(object))
	return id, s.dir.write("objects/"+id[:2]+"/"+id[2:], stored(object))
}

func frame(kind string, content []byte) []byte {
	return fmt.Appendf(nil, "%s %d\x00%s", kind, len(content), content)
}

func (f objectFormat) sum(object []byte) []byte {
	hash := sha1.New() //nolint:gosec // As above.
	if f == formatSHA256 {
		hash = sha256.New()
	}
	hash.Write(object)
	return hash.Sum(nil)
}

// stored wraps data as an uncompressed zlib stream (RFC 1950 and 1951). Package
// zlib would set up a megabyte of tables even for that.
func stored(data []byte) []byte {
	out := []byte{0x78, 0x01}
	for block := range slices.Chunk(data, math.MaxUint16) {
		size := uint16(len(block)) //nolint:gosec // Chunk sees to that.
		out = binary.LittleEndian.AppendUint16(append(out, 0), size)
		out = append(binary.LittleEndian.AppendUint16(out, ^size), block...)
	}
	out = append(out, 1, 0, 0, 0xff, 0xff) // the last block, which is empty
	return binary.BigEndian.AppendUint32(out, adler32.Checksum(data))
}
