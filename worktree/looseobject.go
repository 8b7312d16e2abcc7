//go:build linux

package worktree

import (
	"bytes"
	"compress/zlib"
	"crypto/sha1" //nolint:gosec // Git names objects by it.
	"crypto/sha256"
	"encoding/hex"
	"fmt"
)

// writeObject does what git hash-object -w does, without starting a process.
func (s *scratch) writeObject(kind string, content []byte) (id string, err error) {
	object := fmt.Appendf(nil, "%s %d\x00%s", kind, len(content), content)
	hash := sha1.New() //nolint:gosec // As above.
	if s.format == formatSHA256 {
		hash = sha256.New()
	}
	hash.Write(object)
	id = hex.EncodeToString(hash.Sum(nil))

	// Memory takes every write.
	var packed bytes.Buffer
	w, _ := zlib.NewWriterLevel(&packed, zlib.NoCompression)
	_, _ = w.Write(object)
	_ = w.Close()
	return id, s.dir.write("objects/"+id[:2]+"/"+id[2:], packed.Bytes())
}
