// Package userenv makes TERM, the locale and TZ work in any image.
//
// Those variables only name data files, which an image may lack. The package
// copies the host's files to a folder that the box can read, and returns the
// variables that point programs there. It copies only files that have the
// expected format, and none from a path that a box could have written.
//
// Nothing here fails a command. A file that can't be copied counts as one that
// the host lacks.
package userenv

import (
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"box/box/internal/lists"
	"box/worktree/safefile"
)

// The folders that copies go to.
const (
	terminfoFolder = "terminfo"
	fallbackFolder = "terminfo-fallback"
	localeFolder   = "locale"
	// ZoneFolder must also be mounted at /etc/zoneinfo. musl, Go and Python look there, and no
	// variable can point them elsewhere.
	ZoneFolder = "zoneinfo"
)

// A Host is the machine that has the files.
type Host struct {
	// Root is "/", except in tests.
	Root   string
	Getenv func(name string) string
	// Trusts reports whether no box could have written a path.
	Trusts func(path string) bool
}

// A Box is the box that receives the copies.
type Box struct {
	// Dir is a folder on the host, which the box sees read-only at Mount.
	Dir, Mount string
	Image      Image
}

// Reset prepares a box's Dir for a start. It deletes the terminfo and time zone copies, which are
// small, so that they pick up updates on the host.
func Reset(dir string) (err error) {
	for _, folder := range []string{terminfoFolder, fallbackFolder, ZoneFolder} {
		err = errors.Join(err, os.RemoveAll(filepath.Join(dir, folder)))
	}
	return errors.Join(err, os.MkdirAll(filepath.Join(dir, ZoneFolder), 0o700))
}

// Provide gives a box the files that a command's variables name. It returns
// the variables to change, as NAME=VALUE. A file is copied only once.
func (h Host) Provide(b Box, getenv func(name string) string) []string {
	return slices.Concat(h.provideTerminfo(b, getenv), h.provideLocales(b, getenv), h.provideZone(b, getenv("TZ")))
}

// read returns the start of a trusted file, or nil.
func (h Host) read(path string, limit int64) []byte {
	if !exists(path) || !h.Trusts(path) {
		return nil
	}
	return readAt(path, 0, limit)
}

// readAt returns up to limit bytes of a regular file, or nil.
func readAt(path string, offset, limit int64) []byte {
	f, err := safefile.Open(path, os.O_RDONLY, math.MaxInt64)
	if err != nil {
		return nil
	}
	defer f.Close()
	if data, err := safefile.ReadAll(io.NewSectionReader(f, offset, limit), limit); err == nil && len(data) > 0 {
		return data
	}
	return nil
}

func write(path string, data []byte) bool {
	return os.MkdirAll(filepath.Dir(path), 0o700) == nil && safefile.Replace(path, data) == nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// isName reports whether s is safe as a file name, and as part of a search path.
func isName(s string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-_.@"
	return s != "" && len(s) <= 128 && s[0] != '.' && strings.Trim(s, allowed) == ""
}

// searchPath joins lists of folders, and keeps the first mention of each.
func searchPath(paths ...string) string {
	return strings.Join(lists.Distinct(lists.Without(strings.Split(strings.Join(paths, ":"), ":"), []string{""})), ":")
}
