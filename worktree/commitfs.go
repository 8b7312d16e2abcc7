//go:build linux

package worktree

import (
	"context"
	"io/fs"
	"os"
	"path"
	"sync"
)

// CommitFS is the files of one commit, read from the project's objects as they
// are asked for. It is safe for concurrent use.
//
// Like [os.Root], it follows symlinks that stay inside and refuses the rest. A
// submodule is an empty folder. Contents are as committed: no filter runs, so an
// LFS file is its pointer. The Sys of each FileInfo has a method ObjectID() string.
type CommitFS struct {
	commit  string
	root    treeEntry
	temp    string
	scratch *scratch
	// start starts a git process, which is stopped when the CommitFS is closed.
	start  func(args ...string) (*coprocess, error)
	cancel context.CancelFunc

	mu              sync.Mutex
	closed          bool
	sizes, contents catFile
	trees           map[string][]treeEntry
}

var _ interface {
	fs.ReadDirFS
	fs.StatFS
	fs.ReadLinkFS
} = (*CommitFS)(nil)

// OpenCommit opens the commit that [Private.AddWorktree] would start at, and
// fails as [Private.CheckWorktree] does. It needs only Project, Git and Readable,
// and leaves nothing behind. The result works until it is closed or ctx ends.
func (p Private) OpenCommit(ctx context.Context, from string) (_ *CommitFS, err error) {
	if p.Dir, err = os.MkdirTemp("", "box-commit-"); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(ctx)
	c := &CommitFS{temp: p.Dir, cancel: cancel, trees: map[string][]treeEntry{}}
	defer func() {
		if err != nil {
			_ = c.Close()
		}
	}()
	h, err := p.openProject(ctx)
	if err != nil {
		return nil, err
	}
	defer h.close()
	if c.commit, err = p.startingPoint(ctx, h, from); err != nil {
		return nil, err
	}
	if c.scratch, err = p.hostScratch(h); err != nil {
		return nil, err
	}
	tree, err := c.scratch.line(ctx, "", "rev-parse", "--verify", c.commit+"^{tree}")
	if err != nil {
		return nil, err
	}
	c.root = treeEntry{name: ".", id: tree, mode: folderMode}
	c.start = func(args ...string) (*coprocess, error) { return c.scratch.start(ctx, args...) }
	c.sizes.start = func() (*coprocess, error) { return c.start("cat-file", "--batch-check") }
	c.contents.start = func() (*coprocess, error) { return c.start("cat-file", "--batch") }
	return c, nil
}

// Commit returns the commit's id. Pass it to AddWorktree as from to get these same
// files, even if the branch has moved since.
func (c *CommitFS) Commit() string { return c.commit }

// Close ends its git processes and removes its temporary folder.
func (c *CommitFS) Close() error {
	c.cancel() // first, since a call that waits for git holds the lock
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil
	}
	c.closed = true
	c.sizes.stop()
	c.contents.stop()
	if c.scratch != nil {
		c.scratch.close()
	}
	return os.RemoveAll(c.temp)
}

// withEntry looks up name, and calls use with its entry while holding c.mu.
func withEntry[T any](c *CommitFS, op, name string, follow bool, use func(treeEntry) (T, error)) (result T, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, err := c.lookUp(name, follow)
	if err == nil {
		e.name = path.Base(name)
		result, err = use(e)
	}
	if err != nil {
		var none T
		return none, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return result, nil
}

// Open implements [fs.FS].
func (c *CommitFS) Open(name string) (fs.File, error) {
	return withEntry(c, "open", name, true, func(e treeEntry) (fs.File, error) {
		info, err := c.info(e)
		if err != nil {
			return nil, err
		}
		if e.mode.IsDir() {
			entries, err := c.dirEntries(name, e)
			return &commitFolder{info, entries}, err
		}
		return c.openBlob(info)
	})
}

// ReadDir implements [fs.ReadDirFS].
func (c *CommitFS) ReadDir(name string) ([]fs.DirEntry, error) {
	return withEntry(c, "readdir", name, true, func(e treeEntry) ([]fs.DirEntry, error) { return c.dirEntries(name, e) })
}

// Stat implements [fs.StatFS].
func (c *CommitFS) Stat(name string) (fs.FileInfo, error) { return c.stat("stat", name, true) }

// Lstat implements [fs.ReadLinkFS].
func (c *CommitFS) Lstat(name string) (fs.FileInfo, error) { return c.stat("lstat", name, false) }

func (c *CommitFS) stat(op, name string, follow bool) (fs.FileInfo, error) {
	return withEntry(c, op, name, follow, func(e treeEntry) (fs.FileInfo, error) { return c.info(e) })
}

// ReadLink implements [fs.ReadLinkFS].
func (c *CommitFS) ReadLink(name string) (string, error) {
	return withEntry(c, "readlink", name, false, c.target)
}
