//go:build linux

package worktree

import (
	"bytes"
	"io"
	"io/fs"
	"path"
	"syscall"
	"time"
)

// maxBuffered is the largest file that is read into memory. A larger one is streamed
// by its own git process.
const maxBuffered = 4 << 20

type commitInfo struct {
	entry treeEntry
	size  int64
}

func (i commitInfo) Name() string       { return i.entry.name }
func (i commitInfo) Size() int64        { return i.size }
func (i commitInfo) Mode() fs.FileMode  { return i.entry.mode }
func (i commitInfo) ModTime() time.Time { return time.Time{} }
func (i commitInfo) IsDir() bool        { return i.entry.mode.IsDir() }
func (i commitInfo) Sys() any           { return i }

// ObjectID names the blob, the tree, or a submodule's commit.
func (i commitInfo) ObjectID() string { return i.entry.id }

func (c *CommitFS) info(e treeEntry) (commitInfo, error) {
	if e.mode.IsDir() {
		return commitInfo{entry: e}, nil
	}
	size, err := c.sizes.size(e.id, "blob")
	return commitInfo{e, size}, err
}

// commitEntry is a directory entry. It looks up the size only in Info, because that
// takes a request to git.
type commitEntry struct {
	files *CommitFS
	dir   string
	entry treeEntry
}

func (e commitEntry) Name() string      { return e.entry.name }
func (e commitEntry) IsDir() bool       { return e.entry.mode.IsDir() }
func (e commitEntry) Type() fs.FileMode { return e.entry.mode.Type() }

func (e commitEntry) Info() (fs.FileInfo, error) { return e.files.Lstat(path.Join(e.dir, e.Name())) }

func (c *CommitFS) dirEntries(name string, dir treeEntry) ([]fs.DirEntry, error) {
	children, err := c.children(dir)
	entries := make([]fs.DirEntry, len(children))
	for i, child := range children {
		entries[i] = commitEntry{c, name, child}
	}
	return entries, err
}

type commitFolder struct {
	info commitInfo
	rest []fs.DirEntry
}

func (f *commitFolder) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f *commitFolder) Close() error               { return nil }

func (f *commitFolder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.info.Name(), Err: syscall.EISDIR}
}

func (f *commitFolder) ReadDir(n int) (entries []fs.DirEntry, err error) {
	if n > 0 && len(f.rest) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.rest) {
		n = len(f.rest)
	}
	entries, f.rest = f.rest[:n:n], f.rest[n:]
	return entries, nil
}

func (c *CommitFS) openBlob(info commitInfo) (fs.File, error) {
	if info.size > maxBuffered {
		git, err := c.start("cat-file", "blob", info.entry.id)
		return &streamedFile{info, git, info.size}, err
	}
	data, err := c.contents.content(info.entry.id, "blob", maxBuffered)
	return bufferedFile{bytes.NewReader(data), info}, err
}

type bufferedFile struct {
	*bytes.Reader
	info commitInfo
}

func (f bufferedFile) Stat() (fs.FileInfo, error) { return f.info, nil }
func (f bufferedFile) Close() error               { return nil }

type streamedFile struct {
	info commitInfo
	git  *coprocess
	left int64
}

func (f *streamedFile) Stat() (fs.FileInfo, error) { return f.info, nil }

func (f *streamedFile) Close() error {
	f.git.stop()
	return nil
}

func (f *streamedFile) Read(data []byte) (int, error) {
	if f.left == 0 {
		return 0, io.EOF
	}
	n, err := f.git.Read(data[:min(int64(len(data)), f.left)])
	f.left -= int64(n)
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return n, &fs.PathError{Op: "read", Path: f.info.Name(), Err: f.git.fail(err)}
	}
	return n, nil
}
