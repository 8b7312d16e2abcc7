//go:build linux

package worktree

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"box/worktree/safefile"
)

// maxTrees bounds the listings kept on disk.
const maxTrees = 8

// Entry is a file, symlink or gitlink in a commit, with git's mode.
type Entry struct {
	Path string
	Mode uint32
	ID   string
}

// Tracked lists a commit's files. An empty commit means the host's HEAD, which for a
// worktree is box/NAME. key is the commit's id, or "" if there is none. Git runs only
// when load is called for a commit that is not cached. Once loaded, a commit stays
// pinned until Discard.
func (p Private) Tracked(ctx context.Context, commit string) (key string, load func() ([]Entry, error), err error) {
	if commit == "" {
		commit, _ = p.hostHead(ctx) // a repository that can't be read tracks nothing, as in Sync
	}
	switch {
	case commit == "":
		return "", func() ([]Entry, error) { return nil, nil }, ctx.Err()
	case !isObjectID(commit):
		return "", nil, fmt.Errorf("%q %w", commit, ErrUnknownRef)
	}
	return commit, func() ([]Entry, error) {
		listing, err := p.listTree(ctx, commit)
		entries := make([]Entry, 0, bytes.Count(listing, []byte{0}))
		for path, e := range parseTree(string(listing)) {
			entries = append(entries, Entry{path, e.mode, e.id})
		}
		return entries, err
	}, nil
}

func (p Private) listTree(ctx context.Context, commit string) ([]byte, error) {
	if _, err := os.Stat(p.Dir); err == nil {
		unlock, err := p.lock(ctx) // waits for a Sync that is still saving HEAD's listing
		if err != nil {
			return nil, err
		}
		defer unlock()
	}
	if listing, err := safefile.ReadFile(filepath.Join(p.treesFolder(), commit), maxOutput); err == nil {
		return listing, nil
	}
	h, s, done, err := p.openObjects(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	out, err := s.run(ctx, "", "ls-tree", "-r", "-z", "--full-tree", commit)
	if _, noDir := os.Stat(p.Dir); err != nil || noDir != nil {
		return []byte(out), err
	}
	// Don't recreate a lost pin here. verify relies on its absence to detect a
	// replaced repository, so only callers of verify may recreate it. A failure to pin
	// is ignored, because Sync reports it.
	if lost := h.refs[p.pinRef()] == "" && p.loadPins()["."].Commit != ""; !lost && p.pin(ctx, ".", h, []string{commit}, nil) == nil {
		p.saveListing(commit, []byte(out))
	}
	return []byte(out), nil
}

// saveListing caches the listing of a commit, which must be pinned. It ignores failures.
func (p Private) saveListing(commit string, listing []byte) {
	if old, _ := os.ReadDir(p.treesFolder()); len(old) >= maxTrees {
		_ = os.RemoveAll(p.treesFolder())
	}
	_ = saveFile(filepath.Join(p.treesFolder(), commit), listing)
}

// parseTree reads the output of git ls-tree -r -z.
func parseTree(listing string) iter.Seq2[string, staged] {
	return func(yield func(string, staged) bool) {
		for line := range strings.SplitSeq(listing, "\x00") {
			about, path, ok := strings.Cut(line, "\t")
			mode, rest, _ := strings.Cut(about, " ")
			_, id, _ := strings.Cut(rest, " ")
			if ok && !yield(path, parseStaged(mode, id)) {
				return
			}
		}
	}
}

// Blobs streams the host's blobs to visit, in order. It skips those that the host
// lacks, as a partial clone may, and then returns an error that wraps
// [fs.ErrNotExist].
func (p Private) Blobs(ctx context.Context, ids []string, visit func(id string, size int64, r io.Reader) error) error {
	if len(ids) == 0 {
		return nil
	}
	if i := slices.IndexFunc(ids, func(id string) bool { return !isObjectID(id) }); i >= 0 {
		return fmt.Errorf("%q is not an object id", ids[i])
	}
	_, s, done, err := p.openObjects(ctx)
	if err != nil {
		return err
	}
	defer done()
	r, w := io.Pipe()
	cat := s.command("cat-file", "--batch", "--buffer")
	cat.stdin, cat.out, cat.deadline = revisions(ids, nil), w, bulkDeadline
	var running sync.WaitGroup
	running.Go(func() {
		_, err := cat.run(ctx)
		w.CloseWithError(err)
	})
	defer running.Wait()
	defer r.Close()
	return readBatch(bufio.NewReader(r), ids, visit)
}

func readBatch(r *bufio.Reader, ids []string, visit func(string, int64, io.Reader) error) error {
	var missing error
	for _, id := range ids {
		header, err := r.ReadString('\n')
		if err != nil {
			return err
		}
		var size int64
		if _, err := fmt.Sscanf(header, id+" blob %d\n", &size); err != nil {
			if missing = fmt.Errorf("blob %s: %w", id, fs.ErrNotExist); header == id+" missing\n" {
				continue
			}
			return missing
		}
		body := &io.LimitedReader{R: r, N: size}
		if err := visit(id, size, body); err != nil {
			return err
		}
		if _, err := io.CopyN(io.Discard, r, body.N+1); err != nil {
			return err
		}
	}
	return missing
}

// Excludes returns the user's global ignore patterns and the host's info/exclude.
func (p Private) Excludes() []byte {
	global := p.globalExcludes(p.userSettings(context.Background()).Value, nil)
	host, _ := p.locateProject(nil)
	if host == nil {
		return global
	}
	defer host.close()
	own, _ := host.common.read("info/exclude", maxText)
	return slices.Concat(global, []byte("\n"), own)
}
