//go:build linux

package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// Apply carries out a plan, checking each file again, and returns what it had
// to skip beyond u.Skipped. It is recorded as a run, so it can be undone in
// turn. If it is cut short, the next undo finishes the job.
func (s Store) Apply(ctx context.Context, u *Undo) ([]Skip, error) {
	if err := s.End(ctx); err != nil {
		return nil, err
	}
	if _, err := s.record(ctx, nil, true); err != nil {
		return nil, err
	}
	j, err := s.readJournal()
	if err != nil {
		return nil, err
	}
	if j.Last.Start != u.step.Start || j.Last.Undo != u.step.Undo {
		return nil, errors.New("the box changed more files since the undo was planned")
	}
	top, err := s.openTop()
	if err != nil {
		return nil, err
	}
	defer top.close()
	if err := writeFile(s.path(undoingFile), u.step.name()); err != nil {
		return nil, err
	}
	a := &applier{top: top, skipped: map[string]string{}}
	// The epochs are those of the run, so that the two cancel out in Changes.
	undo := step{Start: fileClock(), Epochs: u.step.Epochs, Undo: true}
	err = a.run(ctx, s, u.step.Deltas)

	var skips []Skip
	for _, d := range u.step.Deltas {
		if reason, ok := a.skipped[d.Path]; !ok {
			undo.Deltas = append(undo.Deltas, delta{Path: d.Path, Old: d.New, New: d.Old})
		} else if reason != "" {
			skips = append(skips, Skip{d.Path, reason})
		}
	}
	if err == nil && (len(undo.Deltas) > 0 || len(u.step.Deltas) == 0 && u.resumed) {
		for _, d := range u.done {
			undo.Deltas = append(undo.Deltas, delta{Path: d.Path, Old: d.New, New: d.Old})
		}
		slices.SortFunc(undo.Deltas, byPath)
		j.enter(ctx, s, undo)
		err = s.writeJournal(j)
	}
	if err == nil {
		_ = os.Remove(s.path(undoingFile)) // at worst it names a step that is no longer the last
		_, err = s.record(ctx, nil, false)
	}
	return skips, err
}

type applier struct {
	top     folder
	skipped map[string]string // reasons by path; "" if not worth a word
}

func (a *applier) run(ctx context.Context, s Store, deltas []delta) error {
	// Clear the way, deepest first.
	for _, d := range slices.Backward(deltas) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if d.New.exists() && !d.Old.exists() || d.changesKind() {
			a.at(d, func(parent folder, name string) error { return remove(parent, name, d) })
		}
	}
	var ids []id
	waiting := map[id][]delta{}
	for _, d := range deltas {
		if _, skipped := a.skipped[d.Path]; skipped || !d.Old.exists() {
			continue
		}
		if !d.Old.isDir() {
			ids, waiting[d.Old.ID] = append(ids, d.Old.ID), append(waiting[d.Old.ID], d)
		} else if !d.New.isDir() {
			a.at(d, func(parent folder, name string) error { return unix.Mkdirat(int(parent), name, d.Old.Mode&0o777|0o700) })
		}
	}
	err := s.contents(ctx, ids, func(i id, data []byte) error {
		for _, d := range waiting[i] {
			a.at(d, func(parent folder, name string) error { return restore(parent, name, d, data) })
		}
		delete(waiting, i)
		return ctx.Err()
	})
	for _, left := range waiting {
		for _, d := range left {
			a.skipped[d.Path] = "its recorded contents are missing"
		}
	}
	// Folders get their modes last, since those may forbid writing.
	for _, d := range slices.Backward(deltas) {
		if _, skipped := a.skipped[d.Path]; !skipped && d.Old.isDir() {
			a.at(d, func(parent folder, name string) error {
				fd, err := parent.openat(name, unix.O_PATH|unix.O_DIRECTORY)
				if err != nil {
					return err
				}
				defer folder(fd).close()
				return folder(fd).chmod(d.Old.Mode)
			})
		}
	}
	return err
}

// at calls do in the folder that holds the path of d, and turns a failure into a skip.
func (a *applier) at(d delta, do func(parent folder, name string) error) {
	parent, name, err := a.top.parent(d.Path)
	if err == nil {
		defer parent.close()
		var st unix.Stat_t
		if unix.Fstat(int(parent), &st) == nil && st.Mode&0o300 != 0o300 && parent.chmod(st.Mode|0o300) == nil {
			defer func() { _ = parent.chmod(st.Mode) }()
		}
		err = do(parent, name)
	}
	switch {
	case err == nil:
	case err == unix.ENOTEMPTY && !d.Old.exists():
		a.skipped[d.Path] = "" // it stays for the files that were skipped or ignored
	case err == unix.ENOTEMPTY:
		a.skipped[d.Path] = "now a folder with files that were not recorded"
	case err == unix.ENOENT || err == unix.ENOTDIR || err == unix.ELOOP:
		a.skipped[d.Path] = "its folder is gone"
	default:
		a.skipped[d.Path] = err.Error()
	}
}

// chmod goes through /proc because a folder that can't be read has only an O_PATH descriptor.
func (d folder) chmod(mode uint32) error {
	return unix.Chmod(fmt.Sprintf("/proc/self/fd/%d", d), mode&0o7777)
}

func check(parent folder, name string, d delta) error {
	if reason := obstacle(d, lookIn(parent, name, d)); reason != "" {
		return errors.New(reason)
	}
	return nil
}

func remove(parent folder, name string, d delta) error {
	if err := check(parent, name, d); err != nil {
		return err
	}
	if d.changesKind() && !lookIn(parent, name, d).exists() {
		return nil
	}
	if d.New.isDir() {
		return unix.Unlinkat(int(parent), name, unix.AT_REMOVEDIR)
	}
	return unix.Unlinkat(int(parent), name, 0)
}

// restore renames a new file into place. Writing to the old one could write through a hard link.
func restore(parent folder, name string, d delta, data []byte) error {
	// An undo that was cut short may have left it, for this same path.
	tmp := ".box-undo-" + blobID(0, []byte(d.Path)).hex()
	_ = unix.Unlinkat(int(parent), tmp, 0)
	defer func() { _ = unix.Unlinkat(int(parent), tmp, 0) }()
	if err := create(parent, tmp, d.Old, data); err != nil {
		return err
	}
	d.New = d.New.asFile() // a folder has been removed by now
	if err := check(parent, name, d); err != nil {
		return err
	}
	return unix.Renameat(int(parent), tmp, int(parent), name)
}

func create(parent folder, name string, v version, data []byte) error {
	if v.isLink() {
		return unix.Symlinkat(string(data), int(parent), name)
	}
	fd, err := parent.openat(name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL)
	if err != nil {
		return err
	}
	f := os.NewFile(uintptr(fd), name)
	_, err = f.Write(data)
	return errors.Join(err, f.Chmod(v.fileMode()), f.Close())
}
