package feature

import (
	"errors"
	"os"
	"path/filepath"
	"strings"

	"box/worktree/safefile"
)

// A cache is a folder of downloads. blobs/ holds them by digest, and refs/ holds the digest that each
// tag or URL last had. It needs no locks: files are written atomically, and a damaged file is treated
// as missing.
type cache string

func (c cache) path(part, digest string) string {
	return filepath.Join(string(c), part, strings.TrimPrefix(digest, "sha256:"))
}

func (c cache) blob(digest string) ([]byte, bool) {
	if !digestSyntax().MatchString(digest) {
		return nil, false
	}
	data, err := safefile.ReadFile(c.path("blobs", digest), maxSize)
	return data, err == nil && digestOf(data) == digest
}

// lastDigest returns the digest that at had when it was last fetched, or "" if it never was.
func (c cache) lastDigest(at ref) string {
	data, _ := safefile.ReadFile(c.path("refs", digestOf([]byte(at.String()))), maxSize)
	if !digestSyntax().Match(data) {
		return ""
	}
	return string(data)
}

func (c cache) putBlob(data []byte) error { return c.write("blobs", digestOf(data), data) }

func (c cache) putRef(at ref, digest string) error {
	return c.write("refs", digestOf([]byte(at.String())), []byte(digest))
}

func (c cache) write(part, digest string, data []byte) error {
	if c == "" {
		return errors.New("there is no folder to keep it in")
	}
	name := c.path(part, digest)
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	return safefile.Replace(name, data)
}
