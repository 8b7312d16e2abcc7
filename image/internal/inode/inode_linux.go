// Package inode reads the file metadata that [fs.FileInfo] leaves out. It shows
// whether a file has changed without reading the file.
package inode

import (
	"io/fs"
	"syscall"
)

// Stat returns a file's inode number, modification time and change time. It
// reports false for a file that is not on disk, such as an embedded one.
func Stat(info fs.FileInfo) (number uint64, mtime, ctime syscall.Timespec, ok bool) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return stat.Ino, stat.Mtim, stat.Ctim, true
	}
	return 0, mtime, ctime, false
}
