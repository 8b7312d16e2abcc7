//go:build linux

package box

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"box/box/internal/disk"
	"box/devcontainer/jsonc"
	"box/image"
	"box/worktree/lock"
)

// A claim is a box whose lock is held.
type claim struct {
	state
	rec     *record
	lock    io.Closer
	created bool
	// hostSystem, if set, has the host image's folders, found ahead of time.
	hostSystem func() image.System
}

var errBusy = errors.New("running with other settings")

// choose locks the box that r means, making it if there is none.
func (h *host) choose(ctx context.Context, r *request) (chosen *claim, err error) {
	if err := os.MkdirAll(h.stateDir, 0o700); err != nil {
		return nil, withHint(err, "set XDG_STATE_HOME to a folder that you can write to")
	}
	var passed []string
	defer func() {
		if len(passed) > 0 && err == nil {
			r.Reporter.notice(passed[0] + " is running with other settings, so this uses " + chosen.name)
		}
	}()
	for {
		s, made, err := h.nextCandidate(ctx, r, passed)
		if made != nil || err != nil {
			return made, err
		}
		c, err := s.claim(ctx, r)
		switch {
		case errors.Is(err, ErrNotFound): // removed while we waited
		case errors.Is(err, errBusy) && r.Name == "":
			passed = append(passed, s.name)
		default:
			return c, err
		}
	}
}

// nextCandidate returns an existing box to try, or else makes one. It does
// both under one lock, so that commands which race end up in one box.
func (h *host) nextCandidate(ctx context.Context, r *request, passed []string) (state, *claim, error) {
	held, err := lock.Folder(ctx, lock.State, h.stateDir)
	if err != nil {
		return state{}, nil, err
	}
	defer held.Close()

	prefix := namePrefix(r.project)
	existing := h.states()
	exists := func(name string) bool {
		return slices.ContainsFunc(existing, func(s state) bool { return s.name == name })
	}
	switch {
	case r.New && exists(r.Name):
		return state{}, nil, problem("choose another name, or leave out --new to use it", "a box named %s exists", r.Name)
	case r.Remove && exists(r.Name):
		return state{}, nil, problem("choose another name, or leave out --rm to use it", "a box named %s exists, and --rm would delete its home", r.Name)
	case exists(r.Name):
		return state{h, r.Name}, nil, nil
	case r.Name == "" && !r.New && !r.Remove && !r.Worktree:
		// Shorter first puts -2 before -10.
		slices.SortStableFunc(existing, func(a, b state) int { return len(a.name) - len(b.name) })
		for _, s := range existing {
			if !strings.HasPrefix(s.name, prefix) || slices.Contains(passed, s.name) {
				continue
			}
			if rec, err := s.load(); err == nil && rec.Shared && rec.Project == r.project {
				return s, nil, nil
			}
		}
	}

	rec := &record{Format: stateFormat, Project: r.project, Created: time.Now().UTC().Truncate(time.Second), Worktree: r.Worktree, From: r.From}
	s := state{h, r.Name}
	// A removed box may have left a branch, which is not the next one's to move.
	for n := 1; s.name == "" || r.Name == "" && (exists(s.name) || s.repo(rec).Taken()); n++ {
		s.name = prefix + strconv.Itoa(n)
	}
	if r.Name != "" && s.repo(rec).Taken() {
		return state{}, nil, s.explainTaken(rec)
	}
	rec.Shared = !r.Remove && !r.Worktree && (s.name == prefix+"1" || r.Name == "" && !r.New)
	c, err := s.create(ctx, rec)
	if err == nil {
		r.announceNew(existing)
	}
	return state{}, c, err
}

// announceNew says that a name made a box, since a typo would otherwise run the wrong code in silence.
func (r *request) announceNew(others []state) {
	if r.Name == "" || r.New || r.Remove {
		return
	}
	var names []string
	for _, s := range others {
		if rec, err := s.load(); err == nil && rec.Project == r.project {
			names = append(names, s.name)
		}
	}
	notice := "made a new box named " + r.Name
	if near, ok := jsonc.Suggest(r.Name, names); ok {
		notice += "; did you mean " + near + "?"
	}
	r.Reporter.notice(notice)
}

// draftName is that of a state folder while it is made.
const draftName = ".new"

// create builds the folder under another name, so that no box is ever half there.
// It locks the folder before that has its name, since the caller holds the state
// lock and so must not wait for a box's.
func (s state) create(ctx context.Context, rec *record) (*claim, error) {
	draft := state{s.host, draftName}
	err := errors.Join(disk.RemoveAll(draft.file("")), draft.makeFolders())
	if err == nil {
		err = writeJSON(draft.file(recordFile), rec, disk.Replace)
	}
	var held *lock.Lock
	if err == nil {
		held, err = lock.Try(ctx, lock.Box, draft.file(""), 0)
	}
	if err == nil {
		if err = os.Rename(draft.file(""), s.file("")); err == nil {
			return &claim{state: s, rec: rec, lock: held, created: true}, nil
		}
		_ = held.Close()
	}
	return nil, errors.Join(err, disk.RemoveAll(draft.file("")))
}

func (s state) makeFolders() (err error) {
	for _, dir := range []string{homeFolder, etcFolder, emptyFolder, socketsFolder, linkFolder, filepath.Dir(allowlistFile)} {
		err = errors.Join(err, os.MkdirAll(s.file(dir), 0o700))
	}
	return err
}

func (s state) claim(ctx context.Context, r *request) (*claim, error) {
	lock, err := s.lock(ctx)
	if err != nil {
		return nil, err
	}
	rec, err := s.load()
	switch {
	case err != nil:
	case rec.Removing && r.Name != "":
		err = problem("finish that with: box rm "+s.name+"; or take it back with: box restore "+s.name, "%s is half removed", s.name)
	case rec.Project != r.project && r.Name != "":
		err = problem("choose another name", "%s belongs to another project, %s", s.name, rec.Project)
	case rec.Project != r.project || r.Name == "" && !rec.Shared:
		err = s.notFound() // the name has gone to another box
	case s.busy() && !rec.suits(r.settings):
		err = problem("stop it first with: box stop "+s.name+"; box allow adds a host without a restart", "%s is %w", s.name, errBusy)
	default:
		return &claim{state: s, rec: rec, lock: lock}, nil
	}
	_ = lock.Close()
	return nil, err
}

// suits reports whether a running box is what want asks for.
func (rec *record) suits(want Settings) bool {
	have := rec.Settings.over(Settings{})
	have.Engine, want.Engine = rec.Engine, cmp.Or(want.Engine, rec.Engine)
	return reflect.DeepEqual(have, want)
}

// LastUsed returns the name of the box last used in the project that dir is in.
func LastUsed(dir string) (string, error) {
	h, err := newHost()
	if err != nil {
		return "", err
	}
	project, err := h.currentProject(dir)
	if err != nil {
		return "", err
	}
	states := h.statesOf(project)
	if len(states) == 0 {
		return "", problem("name one from: box ls", "%w in %s", ErrNotFound, project)
	}
	return slices.MaxFunc(states, func(a, b state) int { return a.lastUsed().Compare(b.lastUsed()) }).name, nil
}

func (h *host) statesOf(project string) []state {
	return slices.DeleteFunc(h.states(), func(s state) bool {
		rec, err := s.load()
		return err != nil || rec.Project != project
	})
}
