//go:build linux

package worktree

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// The modes that git records.
const (
	modeRegular    = 0o100644
	modeExecutable = 0o100755
	modeSymlink    = 0o120000
	modeTree       = 0o040000
	modeGitlink    = 0o160000
)

// The flags of an index entry.
const (
	flagStage        = 0x3000
	flagOurs         = 0x2000
	flagIntentToAdd  = 0x2000 << 16
	flagSkipWorktree = 0x4000 << 16
)

// staged is the entry that an index or a tree has at a path. The zero value means no entry.
type staged struct {
	mode  uint32
	id    string
	flags uint64
}

func parseStaged(mode, id string) staged {
	n, _ := strconv.ParseUint(mode, 8, 32)
	if n == 0 {
		return staged{}
	}
	return staged{mode: uint32(n), id: id}
}

func (e indexEntry) staged() staged {
	return staged{binary.BigEndian.Uint32(e.mode), hex.EncodeToString(e.id), e.flags & (flagIntentToAdd | flagSkipWorktree)}
}

func (ix index) conflicted() bool {
	return slices.ContainsFunc(ix.entries, func(e indexEntry) bool { return e.flags&flagStage != 0 })
}

func (ix index) gitlinks() []string {
	var paths []string
	for _, e := range ix.entries {
		if binary.BigEndian.Uint32(e.mode) == modeGitlink {
			paths = append(paths, string(e.path))
		}
	}
	return paths
}

// byPath returns an index's entries by path. For a conflict it takes "ours" (stage 2).
func (s *scratch) byPath(ctx context.Context, ix index) (map[string]staged, error) {
	if slices.ContainsFunc(ix.entries, func(e indexEntry) bool { return binary.BigEndian.Uint32(e.mode) == modeTree }) {
		// This is a sparse index. Git expands it when it rewrites it with index.sparse off.
		concealed, err := ix.concealed, ix.copyTo(s.dir)
		if err == nil {
			_, err = s.run(ctx, "", "-c", "index.sparse=false", "update-index", "--force-write-index")
		}
		if err == nil {
			ix, err = readIndex(s.dir, s.format)
		}
		if err != nil {
			return nil, err
		}
		ix = ix.unskipped(concealed)
	}
	files := make(map[string]staged, len(ix.entries))
	for _, e := range ix.entries {
		if stage := e.flags & flagStage; stage == 0 || stage == flagOurs {
			files[string(e.path)] = e.staged()
		}
	}
	return files, nil
}

// mergeStaging returns the box's changes since base, for the paths that the host has
// not changed.
func mergeStaging(base, host, box map[string]staged) []change {
	var changes []change
	for path, entry := range box {
		if entry != base[path] && host[path] == base[path] {
			changes = append(changes, change{path, host[path], entry})
		}
	}
	for path, entry := range base {
		if _, kept := box[path]; !kept && host[path] == entry {
			changes = append(changes, change{path: path, from: entry})
		}
	}
	return changes
}

// stage applies changes to s's index. Git checks the paths.
func (s *scratch) stage(ctx context.Context, changes []change) error {
	var removed, added strings.Builder
	var skipped []string
	for _, c := range changes {
		if c.to.mode == 0 || c.to.flags&flagIntentToAdd != 0 {
			fmt.Fprintf(&removed, "0 %s\t%s\x00", strings.Repeat("0", 2*s.format.hashSize()), c.path)
			continue
		}
		fmt.Fprintf(&added, "%o %s\t%s\x00", c.to.mode, c.to.id, c.path)
		if c.to.flags&flagSkipWorktree != 0 {
			skipped = append(skipped, c.path)
		}
	}
	_, err := s.run(ctx, removed.String()+added.String(), "update-index", "-z", "--index-info")
	if err == nil {
		err = s.setFlag(ctx, "--skip-worktree", skipped)
	}
	if err != nil {
		return err
	}
	return s.intendToAdd(ctx, changes)
}

// intendToAdd repeats the box's git add -N. It uses empty placeholder files, so that
// git stays out of the project.
func (s *scratch) intendToAdd(ctx context.Context, changes []change) error {
	var paths string
	for _, c := range changes {
		if c.to.flags&flagIntentToAdd != 0 && filepath.IsLocal(c.path) && s.dir.write("intended/"+c.path, nil) == nil {
			paths += c.path + "\x00"
		}
	}
	if paths == "" {
		return nil
	}
	_, err := s.in(s.dir.path("intended")).run(ctx, paths, "add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul")
	return err
}

// saveBase saves a copy of the index that host and box last agreed on.
func (p Private) saveBase(ix index) error {
	if err := errors.Join(os.RemoveAll(p.baseFolder()), os.Mkdir(p.baseFolder(), 0o700)); err != nil {
		return err
	}
	dir, err := openFolder(p.baseFolder(), nil)
	if err != nil {
		return err
	}
	defer dir.close()
	return ix.copyTo(dir)
}

// savedBase returns the index that saveBase saved. It reports false if that no longer
// matches last.
func (p Private) savedBase(format objectFormat, last seed) (index, bool) {
	dir, err := openFolder(p.baseFolder(), nil)
	if err != nil {
		return index{}, false
	}
	defer dir.close()
	ix, err := readIndex(dir, format)
	if ix = ix.unskipped(p.loadConcealment().Skipped["."]); err != nil || ix.staged != last.Staged {
		return index{}, false
	}
	return ix, true
}

// loadBase returns the savedBase, or else an index of the last commit that host and
// box agreed on.
func (p Private) loadBase(ctx context.Context, s *scratch, last seed) (index, error) {
	if ix, ok := p.savedBase(s.format, last); ok {
		return ix, nil
	}
	if _, err := s.run(ctx, "", "read-tree", cmp.Or(last.Refs.resolve("HEAD"), "--empty")); err != nil {
		return index{}, err
	}
	return readIndex(s.dir, s.format)
}
