//go:build linux

package worktree

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"box/worktree/safefile"
)

// clockTick is an upper bound on the resolution of file times. Two changes this close
// together may get the same time.
const clockTick = 20 * time.Millisecond

// watch records a stamp for each path that a cached result depends on. The stamp is
// taken before the path is read. A nil watch records nothing.
type watch map[string]stamp

type stamp struct {
	Identity string `json:"identity"`
	Content  string `json:"content,omitempty"` // empty if only the identity matters
}

func identityOf(path string) string {
	var st unix.Stat_t
	if unix.Lstat(path, &st) != nil {
		return "none"
	}
	// A new file often gets the inode number of the one it replaces. Not every
	// file system keeps birth times; then they are all zero.
	var born unix.Statx_t
	_ = unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME, &born)
	return fmt.Sprint(st.Dev, st.Ino, st.Mode, born.Btime.Sec, born.Btime.Nsec)
}

func contentOf(path string) string {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return "none"
	}
	return fmt.Sprint(st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano())
}

// identity records which file is at path, or that there is none.
func (w watch) identity(path string) {
	if _, noted := w[path]; w != nil && !noted {
		w[path] = stamp{Identity: identityOf(path)}
	}
}

// content records enough to detect a change to the contents of the file or folder at path.
func (w watch) content(path string) {
	if w == nil || w[path].Content != "" {
		return
	}
	w.identity(path)
	s := stamp{w[path].Identity, contentOf(path)}
	// Only a folder's times show a change, and a second change in the same tick would
	// not alter them. So never trust the stamp of a folder that has just changed.
	if info, err := os.Stat(path); err == nil && info.IsDir() && time.Since(info.ModTime()).Abs() < clockTick {
		s.Content = "too recent"
	}
	w[path] = s
}

func (w watch) unchanged() bool {
	for path, s := range w {
		if identityOf(path) != s.Identity || s.Content != "" && contentOf(path) != s.Content {
			return false
		}
	}
	return true
}

// cached is a result that is valid while its key and its watched paths are unchanged.
type cached[T any] struct {
	Key   string `json:"key"`
	Watch watch  `json:"watch"`
	Value T      `json:"value"`
}

func loadCached[T any](path, key string) (cached[T], bool) {
	var c cached[T]
	err := loadJSON(path, &c)
	return c, err == nil && c.Key == key && c.Watch.unchanged()
}

// maxRecord bounds the size of a record that is read.
const maxRecord = 512 << 20

// loadJSON decodes the file at path into value.
func loadJSON[T any](path string, value *T) error {
	data, err := safefile.ReadFile(path, maxRecord)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, value)
}

// saveJSON atomically writes value to the file at path.
func saveJSON[T any](path string, value T) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return saveFile(path, data)
}

func saveFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return safefile.Replace(path, data)
}
