//go:build linux

package checkpoint

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"box/worktree/safefile"
)

// A Watcher spares a Store the scans that would find nothing. It must live outside the box.
type Watcher interface {
	// Mark returns the same text as at an earlier call only if nothing in the folder has changed since, or "" if it can't tell.
	Mark() string
	// Quiet reports whether the box is known to have no process. One that has a file open or mapped could change
	// it unseen, so a mark counts only if it was taken before any of the box's present processes began.
	Quiet() bool
}

// largeManifest is the size of the record of about 3,000 files. Fewer are scanned in a few milliseconds.
const largeManifest = 128 << 10

// Large reports whether the last record had so many files that a [Watcher] is worth its cost.
func (s Store) Large() bool {
	info, err := os.Lstat(s.path(manifestFile))
	return err == nil && info.Size() >= largeManifest
}

// A watch is what the Watcher says just before a scan. The watched file exists only if the box was
// quiet at the last scan, and holds the state of that scan.
type watch struct {
	store Store
	// state is all that decides what a scan finds, but for the ignore rules. It is "" if that is unknown.
	state string
	// last is the text of the watched file, and wasQuiet says that there is one.
	last     string
	wasQuiet bool
}

func (s Store) watch(ctx context.Context) watch {
	w := watch{store: s}
	if s.Watcher == nil {
		return w
	}
	last, err := safefile.ReadFile(s.path(watchedFile), maxAllRulesSize)
	w.last, w.wasQuiet = string(last), err == nil
	if mark := s.Watcher.Mark(); mark != "" {
		// A file that git ignores is recorded once it is tracked.
		if tracked, _, err := s.Repo.Tracked(ctx, ""); err == nil {
			w.state = fmt.Sprintf("%q %q", mark, tracked)
		}
	}
	return w
}

func (w watch) withRules(e epoch, excludes string) string {
	return fmt.Sprintf("%s %d %q", w.state, e, excludes)
}

// seesNoChange reports whether a scan would find nothing, and r, if not nil, has not moved HEAD either.
func (w watch) seesNoChange(r *run) bool {
	s := w.store
	if w.state == "" || w.last != w.withRules(s.epoch(), string(s.Repo.Excludes())) || !s.recorded() {
		return false
	}
	if r == nil {
		return true
	}
	_, move := s.readNotes(r)
	return move == Move{}
}

// forget comes before every scan, so that the watched file never describes an older record.
func (w watch) forget() error {
	if err := syscall.Unlink(w.store.path(watchedFile)); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// remember comes after a scan has been saved. Between runs, a box that was quiet still is.
func (w watch) remember(sc *scan, r *run) {
	if s := w.store; s.Watcher != nil && (s.Watcher.Quiet() || r == nil && w.wasQuiet) {
		if sc.linked.Load() {
			w.state = "" // the file's other name may be where no watcher looks
		}
		_ = safefile.Replace(s.path(watchedFile), []byte(w.withRules(sc.next.epoch, sc.next.excludes))) // at worst the next call scans
	}
}
