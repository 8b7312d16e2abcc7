//go:build linux

package checkpoint

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// ErrNothingToUndo means that no run has changed anything, or that it has all been put back.
var ErrNothingToUndo = errors.New("nothing to undo")

// Undo is a plan to take back a run. A folder is listed, with a final slash,
// only if no file below it is.
type Undo struct {
	Restore, Delete []string
	Skipped         []Skip
	Redo            bool // the last change was itself an undo

	step step    // its Deltas are those to take back
	done []delta // already taken back, perhaps by an undo that was cut short
	// resumed means that there was such an undo. Even with nothing left to do, it is yet to be recorded.
	resumed bool
}

// Skip is a path that undo leaves as it is.
type Skip struct{ Path, Reason string }

const editedSince = "edited since"

// PlanUndo plans to take back the last run that changed anything.
func (s Store) PlanUndo(ctx context.Context) (*Undo, error) {
	if err := s.End(ctx); err != nil {
		return nil, err
	}
	j, err := s.readJournal()
	if err != nil {
		return nil, err
	}
	top, err := s.openTop()
	if err != nil {
		return nil, err
	}
	defer top.close()
	u := &Undo{Redo: j.Last.Undo, step: j.Last}
	u.step.Deltas = nil
	undoing, _ := os.ReadFile(s.path(undoingFile))
	u.resumed = bytes.Equal(undoing, j.Last.name())
	recorded, parents := map[uint64]bool{}, map[string]bool{}
	for _, d := range j.Last.Deltas {
		recorded[d.Old.Inode] = true
		parents[dirOf(d.Path)] = true
	}
	for _, d := range j.Last.Deltas {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		now, born := look(top, d)
		if now.same(d.Old) {
			u.done = append(u.done, d)
			continue
		}
		name, onlyDirs := d.Path, !d.Old.asFile().exists() && !d.New.asFile().exists()
		if onlyDirs {
			name += "/"
		}
		reason := obstacle(d, now)
		// The only copy of an ignored file may have been moved here.
		if reason == "" && !u.Redo && now.isRegular() && born != 0 && born+slack(born) < j.Last.Start && !recorded[now.Inode] {
			reason = "moved here from a path that was not recorded"
		}
		listed := !onlyDirs || !parents[name] || d.Old.exists() && d.New.exists()
		switch {
		case reason != "" && listed:
			u.Skipped = append(u.Skipped, Skip{name, reason})
		case reason != "" || !listed:
		case d.Old.asFile().exists() || onlyDirs && d.Old.exists():
			u.Restore = append(u.Restore, name)
		default:
			u.Delete = append(u.Delete, name)
		}
		if reason == "" {
			u.step.Deltas = append(u.step.Deltas, d)
		}
	}
	if len(u.Restore)+len(u.Delete)+len(u.Skipped) == 0 && !u.resumed {
		return nil, ErrNothingToUndo
	}
	return u, nil
}

// name tells a step from the others.
func (st step) name() []byte { return fmt.Append(nil, st.Start, st.Undo) }

// changesKind reports whether a folder took the place of a file, or the reverse.
// Taking that back is two steps, and between them the path holds nothing.
func (d delta) changesKind() bool {
	return d.Old.exists() && d.New.exists() && d.Old.isDir() != d.New.isDir()
}

// obstacle says why d can't be taken back at a path that holds now.
func obstacle(d delta, now version) string {
	switch {
	case !now.same(d.New) && (now.exists() || !d.New.Unread && !d.changesKind()):
		return editedSince
	case d.Unseen:
		return "not recorded before the run, so it may be yours"
	case d.Old.Unread:
		return "too large or unreadable, so it was not recorded"
	case now.Unread && now.Inode != d.Old.Inode:
		return "too large or unreadable, so it could not be brought back"
	case d.Old.exists() && !d.Old.isBlob() && !d.Old.isDir():
		return "was not a regular file"
	}
	return ""
}

// look returns what the path of d holds now, and when that was created.
func look(top folder, d delta) (now version, born int64) {
	parent, name, err := top.parent(d.Path)
	if err != nil {
		return absent(err), 0
	}
	defer parent.close()
	return lookIn(parent, name, d), parent.born(name)
}

func lookIn(parent folder, name string, d delta) version {
	var st unix.Stat_t
	if err := parent.stat(name, &st); err != nil {
		return absent(err)
	}
	now := version{Mode: st.Mode, Inode: st.Ino}
	if !now.isBlob() {
		return now
	}
	if stamps := unread(&st); slices.Contains([]id{d.Old.ID, d.New.ID}, stamps.ID) {
		return stamps
	}
	data, err := parent.read(name, &st)
	if err != nil {
		return unread(&st)
	}
	now.ID = blobID(max(len(d.Old.ID), len(d.New.ID)), data)
	return now
}

// absent turns a failed look into nothing, or into a version that equals no other.
func absent(err error) version {
	if err == unix.ENOENT || err == unix.ENOTDIR || err == unix.ELOOP {
		return version{}
	}
	return version{Mode: unix.S_IFREG, ID: "?", Unread: true}
}
