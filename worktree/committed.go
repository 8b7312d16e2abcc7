//go:build linux

package worktree

import (
	"cmp"
	"context"
	"encoding/hex"
	"io"
	"io/fs"
	"slices"

	"box/worktree/filter"
	"box/worktree/risk"
)

// maxJudged is the size of the largest blob that is read to explain a risk.
const maxJudged = 1 << 20

// A CommittedFile is a path that a box's commits change. A commit can hold contents
// that were never on disk, so checkpoints alone don't show everything to review.
type CommittedFile struct {
	Path, Status string
	// Risk says why the committed version could run on the host, or is empty.
	Risk string
	// NotOnDisk means that the file on disk differs from the committed version.
	NotOnDisk bool
	// Superseded marks an extra entry, for a version of a hook that only an earlier commit has.
	Superseded bool
}

// Committed lists the net changes of the commits that [Private.History] returned.
func (p Private) Committed(ctx context.Context, history History) ([]CommittedFile, error) {
	if len(history.Commits) == 0 {
		return nil, nil
	}
	changes, err := p.spanned(ctx, history.spans)
	if err != nil {
		return nil, err
	}
	contents, err := p.contentsToJudge(ctx, changes)
	if err != nil {
		return nil, err
	}
	disk, err := openFolder(p.Files(), nil)
	if err != nil {
		return nil, err
	}
	defer disk.close()

	host, _ := p.locateProject(nil)
	defer host.close()
	obeyed, edits := p.obeyedBy(ctx, host), p.HookEdits(ctx)
	superseded, err := p.supersededHooks(ctx, obeyed, history)
	if err != nil {
		return nil, err
	}

	files := make([]CommittedFile, len(changes))
	for i, c := range changes {
		f := CommittedFile{Path: c.path, Status: "modified"}
		if c.from.mode == 0 {
			f.Status = "added"
		}
		text := contents[c.to.id]
		switch c.to.mode {
		case 0:
			f.Status, f.NotOnDisk = "deleted", disk.has(c.path)
		case modeGitlink:
			f.Risk, f.NotOnDisk = "a submodule's commit: git submodule update checks it out", true
		default:
			f.Risk = risk.Reason(risk.File{Path: c.path, Mode: c.to.fileMode(), OldMode: c.from.fileMode(), Target: string(text), Old: contents[c.from.id], New: text})
			f.NotOnDisk = !disk.holds(c.path, c.to)
		}
		if len(obeyed.among([]change{c})) > 0 {
			f.Risk = cmp.Or(f.Risk, obeyedRisk)
		}
		if slices.ContainsFunc(edits, func(e HookEdit) bool { return e.Path == c.path && e.Box.is(c.to) }) {
			f.NotOnDisk = false // the user is shown the box's copy
		}
		files[i] = f
	}
	for _, path := range superseded {
		files = append(files, CommittedFile{Path: path, Status: "modified", Risk: obeyedRisk, Superseded: true})
	}
	return files, nil
}

// A span is the commits that are reachable from tip but not from known.
type span struct{ known, tip string }

func (p Private) spanned(ctx context.Context, spans []span) (all []change, err error) {
	_, s, done, err := p.openObjects(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	for _, sp := range spans {
		var base string
		if sp.known != "" {
			if base, err = s.line(ctx, "", "merge-base", sp.known, sp.tip); err != nil && !answeredNo(err) {
				return nil, err
			}
		}
		changes, err := s.changes(ctx, base, sp.tip)
		if err != nil {
			return nil, err
		}
		all = append(all, changes...)
	}
	return all, nil
}

func (p Private) contentsToJudge(ctx context.Context, changes []change) (map[string][]byte, error) {
	var ids []string
	for _, c := range changes {
		if c.to.mode != modeSymlink && c.to.mode != modeExecutable && risk.ByName(c.path) == "" {
			continue
		}
		for _, side := range []staged{c.from, c.to} {
			if side.mode != modeGitlink {
				ids = append(ids, side.id)
			}
		}
	}
	contents := map[string][]byte{}
	if ids = unique(ids); len(ids) == 0 {
		return contents, nil
	}
	err := p.Blobs(ctx, ids, func(id string, size int64, r io.Reader) (err error) {
		if size <= maxJudged {
			contents[id], err = io.ReadAll(r)
		}
		return err
	})
	if absent(err) {
		err = nil // a partial clone lacks old versions; judge by name and mode alone
	}
	return contents, err
}

func (s staged) fileMode() fs.FileMode {
	if s.mode == modeSymlink {
		return fs.ModeSymlink
	}
	return fs.FileMode(s.mode) & fs.ModePerm
}

// holds reports whether the file at name is known to match the blob, or the LFS
// payload that the blob points to.
func (f folder) holds(name string, blob staged) bool {
	data, err := f.read(name, maxText)
	if blob.mode == modeSymlink {
		var target string
		target, err = f.root.Readlink(f.rel(name))
		data = []byte(target)
	}
	return err == nil && data != nil && blob.hasContents(data) || blob.regular() && filter.PointsTo(blob.id, f.root, f.rel(name))
}

func (s staged) hasContents(data []byte) bool {
	format := formatSHA1
	if len(s.id) == 2*formatSHA256.hashSize() {
		format = formatSHA256
	}
	return hex.EncodeToString(format.sum(frame("blob", data))) == s.id
}
