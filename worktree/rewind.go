//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Position is where a box's HEAD is, in the form "COMMIT REF". COMMIT is "" on an
// unborn branch. REF is the ref that a new commit would move.
type Position string

func positionOf(r refs) Position { return Position(r.resolve("HEAD") + " " + r.headRef()) }

func (p Position) commit() string { id, _, _ := strings.Cut(string(p), " "); return id }
func (p Position) ref() string    { _, ref, _ := strings.Cut(string(p), " "); return ref }

// Position returns where the box's HEAD is, or "" if that can't be read. It starts no process.
func (p Private) Position() Position {
	box, err := openFolder(p.gitDir(), nil)
	if err != nil {
		return ""
	}
	defer box.close()
	r := refs{}
	head, err := box.readLine("HEAD")
	if err != nil || r.add("HEAD", head) != nil {
		return ""
	}
	if branch := r.branch(); branch != "" {
		id, err := box.readLine(branch)
		if err == nil && id == "" {
			id, _, err = cutPacked(box, branch)
		}
		if r[branch] = id; err != nil || id != "" && !isObjectID(id) {
			return ""
		}
	}
	return positionOf(r)
}


// A Rewind moves a box's HEAD back from To to From. If the host's branch followed the
// box to To, it moves back too.
type Rewind struct {
	Box      Private
	From, To Position
}

// A RewindPlan is what a Rewind does.
type RewindPlan struct {
	// Removed lists the commits that leave the branch, and Restored those that return
	// to it. Both are newest first.
	Removed, Restored []Commit
	// Kept is the ref that holds Removed afterwards. It is "" if a filter keeps them out of the host's repository.
	Kept string
	// Switch is the branch that the box returns to, or HEAD if it was detached. It is "" if the box stays on its branch.
	Switch string
}

// A BuiltOnError says why commits can't be taken back.
type BuiltOnError struct{ Reason string }

func (e *BuiltOnError) Error() string { return printable(e.Reason) }

func builtOn(format string, args ...any) error { return &BuiltOnError{fmt.Sprintf(format, args...)} }

// rewinder is one Rewind with both repositories open.
type rewinder struct {
	Rewind
	host    *checkout
	scratch *scratch
	box     folder
	state   boxState
	last    seed
	// held lists the commits of From and To that only the box has.
	held []string

	plan RewindPlan
	// inBox means that the box's HEAD has yet to move. landed means that the host's
	// HEAD must move too.
	inBox, landed bool
	// waiting means that the commits are on box/NAME of a box in place.
	waiting bool
}

func (r Rewind) with(ctx context.Context, use func(*rewinder) error) (err error) {
	unlock, err := r.Box.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	w := &rewinder{Rewind: r, last: r.Box.loadSeeds()["."]}
	if w.host, err = r.Box.openHost(ctx); err != nil {
		return err
	}
	defer w.host.close()
	if w.box, err = openFolder(r.Box.gitDir(), nil); err != nil {
		return err
	}
	defer w.box.close()
	if w.state, err = readBox(w.box); err != nil {
		return err
	}
	if w.scratch, err = w.openScratch(ctx); err != nil {
		return err
	}
	defer w.scratch.close()
	return use(w)
}

// openScratch returns a scratch that reads the host's objects. It reads the box's too,
// if a filter may be holding From or To in the box.
func (w *rewinder) openScratch(ctx context.Context) (*scratch, error) {
	s, err := w.Box.hostScratch(w.host)
	if err != nil || !w.Box.filters(ctx, w.host.repository).screens() {
		return s, err
	}
	if w.held, err = s.missing(ctx, nonEmpty(w.From.commit(), w.To.commit())); err == nil && len(w.held) == 0 {
		return s, nil
	}
	s.close()
	if err != nil {
		return nil, err
	}
	return w.Box.boxScratch(baseConfig(s.format), w.box, w.host.repository)
}

// Commits lists the commits that the box made between From and To. It skips those that
// the host lacks.
func (r Rewind) Commits(ctx context.Context) (commits []Commit, err error) {
	err = r.with(ctx, func(w *rewinder) error {
		commits, err = w.made(ctx, r.From, r.To)
		return err
	})
	return commits, err
}

// made lists the commits that the box itself made between two positions. It leaves out
// those that a merge brought in. If the box switched branches, it also leaves out
// those that the host has on the new branch.
func (w *rewinder) made(ctx context.Context, from, to Position) ([]Commit, error) {
	known := []string{from.commit()}
	if ref := to.ref(); ref != from.ref() && ref != w.Box.branch() && ref != w.host.refs.headRef() {
		known = append(known, w.host.refs.resolve(ref))
	}
	return w.scratch.log(ctx, to.commit(), known, "--first-parent", "--ignore-missing")
}

// Plan says what Apply would do, or fails with a [BuiltOnError]. Call Collect first.
func (r Rewind) Plan(ctx context.Context) (plan RewindPlan, err error) {
	err = r.with(ctx, func(w *rewinder) error {
		defer func() { plan = w.plan }()
		return w.check(ctx)
	})
	return plan, err
}

func (r Rewind) keptRef(at Position) string {
	return r.Box.namespace() + "/undone/" + at.commit()[:shortID]
}

// Apply rewinds the box's own git directory, as git reset would, and then calls
// Collect. The host's branch and index therefore move under the same checks as after
// any command. Apply leaves the files alone, and can be repeated if it is killed. For
// undone, see [rewinder.resetIndex]. No git may be running in the box.
func (r Rewind) Apply(ctx context.Context, undone map[string]string) error {
	ctx, unlock, err := r.Box.LockProject(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	var landed bool
	var before boxState
	var staging index
	err = r.with(ctx, func(w *rewinder) (err error) {
		if err := w.check(ctx); err != nil {
			return err
		}
		if staging, err = readIndex(w.box, w.scratch.format); err != nil {
			return err
		}
		landed, before = w.landed, w.state
		return w.apply(ctx, staging, undone)
	})
	if err != nil {
		return err
	}
	notices, collectErr := r.Box.Collect(ctx)
	if _, held := errors.AsType[*FilterError](collectErr); held {
		collectErr = nil // From was held in the box before the rewind too
	}
	return r.with(ctx, func(w *rewinder) error {
		if landed && w.host.head() != r.From.commit() {
			why := fmt.Errorf("%s could not be moved: %s", short(w.host.refs.headRef()), strings.Join(notices, "; "))
			return errors.Join(why, collectErr, staging.copyTo(w.box), writeRefs(w.box, w.state.refs, before.refs))
		}
		// After a redo, From is on a branch again and no longer needs its undone/ ref.
		if tips := w.host.refs.shared().tips(); slices.Contains(tips, r.From.commit()) {
			return errors.Join(collectErr, w.host.setRef(ctx, r.keptRef(r.From), "", ""))
		}
		return collectErr
	})
}

func (w *rewinder) apply(ctx context.Context, staging index, undone map[string]string) error {
	if w.plan.Kept != "" {
		if err := w.host.setRef(ctx, w.plan.Kept, w.To.commit(), "box: undo"); err != nil {
			return err
		}
	}
	if w.waiting {
		if err := w.rewindWaiting(ctx); err != nil {
			return err
		}
	}
	if !w.inBox {
		return nil
	}
	if err := w.resetIndex(ctx, staging, undone); err != nil {
		return err
	}
	next := mergeRefs(w.state.refs, nil, refs{"HEAD": symbolic + w.From.ref()})
	next[w.From.ref()] = w.From.commit()
	return writeRefs(w.box, w.state.refs, next)
}

// rewindWaiting moves box/NAME back to From. It deletes the branch if no earlier
// commits wait there.
func (w *rewinder) rewindWaiting(ctx context.Context) error {
	users := w.host.refs.shared()
	delete(users, w.Box.branch())
	earlier, err := w.scratch.between(ctx, []string{w.From.commit()}, users.tips())
	if err != nil {
		return err
	}
	var tip string
	if len(earlier) > 0 {
		tip = w.From.commit()
	}
	if err := w.host.setRef(ctx, w.Box.branch(), tip, "box: undo"); err != nil {
		return err
	}
	seeds := w.Box.loadSeeds()
	w.last.Ledger.Waiting = tip
	seeds["."] = w.last
	return saveJSON(w.Box.seedsFile(), seeds)
}

// resetIndex stages From's version of each file whose staged version matches To or
// undone. undone maps paths to blob ids. Anything else that is staged is the user's,
// and stays.
func (w *rewinder) resetIndex(ctx context.Context, ix index, undone map[string]string) error {
	s := w.scratch
	now, err := s.byPath(ctx, ix)
	if err != nil || ix.main.data == nil {
		return err
	}
	var trees [2]map[string]staged
	paths := map[string]bool{}
	for i, at := range []Position{w.From, w.To} {
		if trees[i], err = s.filesAt(ctx, at.commit(), nil); err != nil {
			return err
		}
		for path := range trees[i] {
			paths[path] = true
		}
	}
	for path := range undone {
		paths[path] = true
	}
	var changes []change
	for path := range paths {
		have, want := now[path], trees[0][path]
		flags := have.flags & flagSkipWorktree
		have.flags = 0
		if blob, ok := undone[path]; have != want && (have == trees[1][path] || ok && blob == have.id) {
			want.flags = flags
			changes = append(changes, change{path, have, want})
		}
	}
	if len(changes) == 0 {
		return nil
	}
	if err := errors.Join(ix.copyTo(s.dir), s.stage(ctx, changes)); err != nil {
		return err
	}
	next, err := s.editedIndex(ix)
	if err != nil {
		return err
	}
	return w.box.writeFile("index", next)
}
