//go:build linux

package git

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"box/worktree/internal/gitfile"
	"box/worktree/safefile"
)

// MaxInMemory is the size of the largest object that go-git reads. Git streams larger ones.
const MaxInMemory = 4 << 20

// A TreeEntry is a file or folder in a tree object.
type TreeEntry struct {
	Name, ID string
	Mode     filemode.FileMode
	Size     int64 // of a blob that the repository has, or else 0
}

// A Reader reads the trees and blobs of a repository on the host. It uses go-git, which
// starts no process. Git serves what go-git can't: SHA-256, alternates and large files.
// It is not safe for concurrent use.
type Reader struct {
	scratch *Scratch
	storage *filesystem.ObjectStorage
}

// NewReader returns a Reader for the git directory dir. s must have borrowed its objects,
// which also checks that go-git will meet only regular files there.
func NewReader(s *Scratch, dir string) *Reader {
	options := filesystem.Options{KeepDescriptors: true}
	return &Reader{s, filesystem.NewObjectStorageWithOptions(dotgit.New(osfs.New(dir)), cache.NewObjectLRU(4*MaxInMemory), options)}
}

// Close closes the pack files, but not the scratch.
func (r *Reader) Close() error { return r.storage.Close() }

// object loads an object with go-git. It asks for the size first, because that lookup
// ignores alternates, which may lead to folders that the box must not read.
func (r *Reader) object(kind plumbing.ObjectType, id string) (plumbing.EncodedObject, error) {
	if r.scratch.Format != gitfile.SHA1 {
		return nil, plumbing.ErrObjectNotFound
	}
	if size, err := r.storage.EncodedObjectSize(plumbing.NewHash(id)); err != nil || size > MaxInMemory {
		return nil, cmp.Or(err, plumbing.ErrObjectNotFound)
	}
	return r.storage.EncodedObject(kind, plumbing.NewHash(id))
}

// Tree lists the entries of a tree. It doesn't check their names.
func (r *Reader) Tree(ctx context.Context, id string) ([]TreeEntry, error) {
	if entries, err := r.decodeTree(id); err == nil {
		return entries, nil
	}
	out, err := r.scratch.Run(ctx, "", "ls-tree", "-z", "--long", id)
	if err != nil {
		return nil, unreadable("tree", id, err)
	}
	var entries []TreeEntry
	for _, line := range Fields(out) {
		about, name, _ := strings.Cut(line, "\t")
		if f := strings.Fields(about); len(f) == 4 {
			mode, _ := filemode.New(f[0])
			size, _ := strconv.ParseInt(f[3], 10, 64) // git prints a word for a tree or a missing blob
			entries = append(entries, TreeEntry{name, f[2], mode, size})
		}
	}
	return entries, nil
}

func (r *Reader) decodeTree(id string) (entries []TreeEntry, err error) {
	encoded, err := r.object(plumbing.TreeObject, id)
	if err != nil {
		return nil, err
	}
	var tree object.Tree
	if err := tree.Decode(encoded); err != nil {
		return nil, err
	}
	for _, e := range tree.Entries {
		var size int64
		if e.Mode.IsFile() {
			if size, err = r.storage.EncodedObjectSize(e.Hash); err != nil {
				return nil, err
			}
		}
		entries = append(entries, TreeEntry{e.Name, e.Hash.String(), e.Mode, size})
	}
	return entries, nil
}

// Blob opens a blob. The result can be read while r is in use for something else.
func (r *Reader) Blob(ctx context.Context, id string) (io.ReadCloser, error) {
	if data, err := r.readBlob(id); err == nil {
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	if _, err := r.scratch.Run(ctx, "", "cat-file", "-e", id); err != nil {
		return nil, unreadable("blob", id, err)
	}
	return r.scratch.Stream(ctx, "", "cat-file", "blob", id), nil
}

func (r *Reader) readBlob(id string) ([]byte, error) {
	encoded, err := r.object(plumbing.BlobObject, id)
	if err != nil {
		return nil, err
	}
	blob, err := encoded.Reader()
	if err != nil {
		return nil, err
	}
	defer blob.Close()
	return safefile.ReadAll(blob, MaxInMemory)
}

func unreadable(kind, id string, err error) error {
	return fmt.Errorf("the repository lacks the %s %s; it may be a partial clone, or damaged: %w", kind, id, err)
}
