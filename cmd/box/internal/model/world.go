//go:build linux

package model

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// A world is one episode's home folder, and what the model knows of the work in it.
type world struct {
	*Model
	*generator
	*reader
	dir, project, state string
	env                 []string

	// saved has where each token was last seen, and discarded those that may be gone.
	saved, discarded places
	// undoLimit is, for each box, the last token that was written before its
	// last run ended. An undo must leave later ones alone. A run that was
	// killed, or shared its box, has no known end.
	undoLimit map[string]token
	// wasUp has the boxes that were ever told to stay up. Their runs have no known end either.
	wasUp map[string]bool
	// frozen is set while [world.freeze] holds the boxes' locks.
	frozen bool
}

func (w *world) side(box string) side {
	host := side{name: "the project", files: w.project, gitDir: filepath.Join(w.project, ".git")}
	if box == "" {
		return host
	}
	s := side{name: "box " + box, files: w.project, gitDir: filepath.Join(w.state, box, "repo/git"), borrowed: host.gitDir}
	if isWorktree(box) {
		s.files = filepath.Join(w.state, box, "repo/files")
	}
	return s
}

// see looks at a side, and counts what it finds as saved.
func (w *world) see(box string) view {
	defer w.freeze()()
	v := w.look(w.side(box))
	maps.Copy(w.saved, v.all)
	return v
}

// seeAll looks at the project and at every box that exists.
func (w *world) seeAll() places {
	defer w.freeze()()
	w.views = map[string]view{}
	// What box keeps of a removed one is in a folder that starts with a dot.
	records, _ := filepath.Glob(filepath.Join(w.state, "[pw]*", "box.json"))
	for _, record := range records {
		box := filepath.Base(filepath.Dir(record))
		w.views[box] = w.see(box)
	}
	w.views[""] = w.see("")
	all := places{}
	for _, v := range w.views {
		maps.Copy(all, v.all)
	}
	return all
}

// take runs a step, and checks the rule.
func (w *world) take(s step) (err error) {
	if len(s) == 1 {
		err = w.alone(s[0])
	} else {
		err = w.together(s)
	}
	lost := w.saved.without(w.seeAll()).without(w.discarded)
	for _, t := range slices.Sorted(maps.Keys(lost)) {
		err = errors.Join(err, fmt.Errorf("%s is lost; it was last in %s", t, lost[t]))
	}
	return errors.Join(err, w.err)
}

// alone runs an action while nothing else moves, and excuses what the user discards with it.
func (w *world) alone(a *action) error {
	if a.box != "" && a.script != "" {
		return w.inBox(a)
	}
	// held returns the tokens that the action has the right to discard.
	held := func() places { return nil }
	if len(a.args) == 0 {
		defer w.freeze()()
	}
	switch a.kind {
	case up:
		w.wasUp[a.box] = true
	case onHost:
		held = func() places { return w.see("").all }
	case cloneAgain:
		// Deleting the project gives up only what no box has.
		held = w.seeAll
	case undo:
		held = func() places { return w.undoable(a.box, w.see(a.box).files) }
	case restore:
		clear(w.undoLimit) // the name may now be another box's
	case removeForce:
		maps.Copy(w.discarded, w.see(a.box).all.without(w.see("").all))
	}
	before := held()
	p, err := w.start(a, false)
	if err != nil {
		return err
	}
	err = p.wait()
	maps.Copy(w.discarded, before.without(held()))
	return err
}

// inBox looks while the script pauses, which keeps its doings apart from box's.
func (w *world) inBox(a *action) error {
	delete(w.undoLimit, a.box)
	meanwhile := a.meanwhile
	a.meanwhile = nil // unless it comes to run
	p, err := w.start(a, true)
	if err != nil {
		return err
	}
	if !p.awaitPause() {
		return p.wait()
	}
	thaw, excuse := w.freeze(), w.watchBox(a.box)
	if p.resume(); !p.awaitPause() {
		defer thaw()
		defer excuse()
		return p.wait()
	}
	if a.kill != nil && a.kill.phase < ending {
		p.killer.Stop() // it came too late
	}
	excuse()
	thaw()
	a.meanwhile = meanwhile
	for _, other := range meanwhile {
		err = errors.Join(err, w.alone(other))
	}
	p.resume()
	err = errors.Join(err, p.wait())
	if !a.killed && a.status != statusOfBox && !slices.ContainsFunc(meanwhile, func(other *action) bool { return other.box == a.box }) {
		w.undoLimit[a.box] = w.lastToken
	}
	return err
}

// watchBox looks at a box, and returns a function that excuses what has left it since.
func (w *world) watchBox(box string) (excuse func()) {
	s, host := w.side(box), readRoots(w.side("").gitDir)
	// While box/NAME only repeats another branch, it moves with that, as in an amend.
	own := "refs/heads/box/" + box
	for name, value := range host {
		if !isWorktree(box) && name != own && value == host[own] && (name == "HEAD" || strings.HasPrefix(name, "refs/heads/")) {
			s.ignored = own
		}
	}
	all, apart := w.see(box).all, w.look(s).all
	return func() {
		maps.Copy(w.discarded, all.without(w.see(box).all))
		maps.Copy(w.discarded, apart.without(w.look(s).all))
	}
}

// statusOfBox is the exit status of box run when box itself fails.
const statusOfBox = 125

func (w *world) undoable(box string, files places) places {
	limit, limited := w.undoLimit[box]
	files = maps.Clone(files)
	maps.DeleteFunc(files, func(t token, _ string) bool { return limited && !w.wasUp[box] && t > limit })
	return files
}

// together runs actions at once. Of those, only an undo may discard anything.
func (w *world) together(s step) error {
	var wg sync.WaitGroup
	errs, saved := make([]error, len(s)), make([][]token, len(s))
	for i, a := range s {
		if a.box != "" && a.script != "" {
			delete(w.undoLimit, a.box)
		} else if a.kind == restore {
			clear(w.undoLimit)
		} else if a.kind == up {
			w.wasUp[a.box] = true
		}
		wg.Go(func() {
			p, err := w.start(a, a.box != "" && a.script != "")
			if errs[i] = err; err != nil {
				return
			}
			for p.awaitPause() {
				p.resume()
			}
			errs[i], saved[i] = p.wait(), p.saved
		})
	}
	wg.Wait()
	written := places{}
	for i, a := range s {
		written.add(w.side(a.box).name, saved[i])
	}
	maps.Copy(w.saved, written)
	for _, a := range s {
		if a.kind == undo {
			before := maps.Clone(w.views[a.box].files)
			maps.Copy(before, written)
			maps.Copy(w.discarded, w.undoable(a.box, before).without(w.see(a.box).files))
		}
	}
	return errors.Join(errs...)
}
