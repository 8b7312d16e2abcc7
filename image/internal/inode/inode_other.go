//go:build !linux

package inode

import (
	"io/fs"
	"syscall"
)

// Stat always reports false, so callers compare the file's contents instead.
func Stat(fs.FileInfo) (number uint64, mtime, ctime syscall.Timespec, ok bool) {
	return 0, mtime, ctime, false
}
