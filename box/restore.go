//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"box/box/internal/disk"
	"box/box/internal/removed"
	"box/worktree"
	"box/worktree/lock"
)

// Removed describes a box that [Restore] can bring back.
type Removed struct {
	// ID is its name, an @, and a number that tells it from others of that name.
	ID   string `json:"id"`
	Name string `json:"name"`
	// Project is empty if the box was damaged.
	Project string    `json:"project"`
	Removed time.Time `json:"removed"`
}

// ListRemoved returns the boxes that [Remove] has kept the work of, newest first.
func ListRemoved() ([]Removed, error) {
	h, err := newHost()
	if err != nil {
		return nil, err
	}
	list := []Removed{}
	for _, b := range removed.List(h.stateDir) {
		entry := Removed{ID: b.ID(), Name: b.Name, Removed: b.Time.UTC().Truncate(time.Second)}
		if rec, err := h.removedState(b).load(); err == nil {
			entry.Project = rec.Project
		}
		list = append(list, entry)
	}
	return list, nil
}

func (h *host) removedState(b removed.Box) state { return state{h, filepath.Base(b.Dir)} }

// Restore brings back a removed box with its commits and uncommitted files, and
// an empty home. It returns the box's name, which is new if the old one is taken.
//
// Given the name of a box that exists, it joins that box to its project again.
// That is for a project that was cloned anew, and for a removal that was cut short.
func Restore(ctx context.Context, idOrName string, r Reporter) (name string, err error) {
	h, err := newHost()
	if err != nil {
		return "", err
	}
	s := state{h, idOrName}
	if checkName(idOrName) != nil || !s.exists() {
		if s, err = h.bringBack(ctx, idOrName); err != nil {
			return "", err
		}
	} else if b, ok := removed.Find(h.stateDir, s.name); ok {
		r.notice(fmt.Sprintf("a box named %s exists; for the one that was removed, run: box restore %s", s.name, b.ID()))
	}
	return s.name, withProject(ctx, s.name, func(s state, rec *record) error { return s.reattach(ctx, rec, r) })
}

// bringBack gives a removed box's folder a name again. The box is still half removed.
func (h *host) bringBack(ctx context.Context, idOrName string) (state, error) {
	missing := problem("list the removed boxes with: box restore", "%w: %s", ErrNotFound, idOrName)
	if _, ok := removed.Find(h.stateDir, idOrName); !ok {
		return state{}, missing
	}
	held, err := lock.Folder(ctx, lock.State, h.stateDir)
	if err != nil {
		return state{}, err
	}
	defer held.Close()
	b, ok := removed.Find(h.stateDir, idOrName)
	if !ok {
		return state{}, missing
	}
	old := h.removedState(b)
	rec, err := old.load()
	if err != nil {
		return state{}, problem("copy what you need from "+old.file(repoFolder), "%s is damaged, so it can't be restored", b.ID())
	}
	if _, err := os.Stat(rec.Project); err != nil {
		return state{}, problem("move it back or clone it there again, or copy what you need from "+old.file(repoFolder), "the project of %s is no longer at %s", b.ID(), rec.Project)
	}
	s, repo := state{h, b.Name}, old.repo(rec)
	for n := 2; ; n++ {
		if repo.Name = s.name; !s.exists() && repo.CanReattach(ctx, b.Name) {
			return s, os.Rename(b.Dir, s.file(""))
		}
		s.name = fmt.Sprintf("%.50s-%d", b.Name, n)
	}
}

func (s state) reattach(ctx context.Context, rec *record, r Reporter) error {
	if s.busy() || disk.Held(s.file(busyFile)) {
		return problem("stop it first with: box stop "+s.name, "%s is running", s.name)
	}
	repo := s.repo(rec)
	if err := errors.Join(s.makeFolders(), os.MkdirAll(repo.Dir, 0o700)); err != nil {
		return err
	}
	switch err := repo.Reattach(ctx); {
	case errors.Is(err, worktree.ErrBranchTaken):
		return problem(fmt.Sprintf("rename that branch, as with git branch -m box/%s old-%[1]s, then run: box restore %[1]s", s.name), "can't join %s to the project: %w", s.name, err)
	case err != nil:
		first := "fetch or put back the project's history"
		if from, ok := strings.CutPrefix(rec.From, "box/"); ok {
			first = "restore " + from + ", which it started from"
		}
		return problem(fmt.Sprintf("%s, then run: box restore %s; or copy the files from %s", first, s.name, repo.Files()), "can't join %s to the project: %w", s.name, err)
	}
	rec.Removing = false
	if err := s.save(rec); err != nil {
		return err
	}
	s.collect(ctx, rec, r)
	return nil
}

// stranded reports whether the box may have commits that only [Restore] can bring to the project.
func (s state) stranded(ctx context.Context, rec *record) bool {
	repo := s.repo(rec)
	if !repo.Detached(ctx) {
		return false
	}
	work, err := repo.Work(ctx)
	return work.Commits > 0 || err != nil
}

func rejoinHint(name string) string {
	return "join it to the project again with: box restore " + name
}

// explainTaken says what a removed box left under the name that a new one wants.
func (s state) explainTaken(rec *record) error {
	ref := s.repo(rec).TakenBy()
	hint := fmt.Sprintf("choose another name, or see what is there with: git for-each-ref refs/heads/box/%s refs/box/%[1]s", s.name)
	if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok && branch == "box/"+s.name {
		ref = "the branch " + branch
		hint = fmt.Sprintf("go on from it under another name with: box run --from %s -- COMMAND; or free the name with: git branch -m %[1]s old-%s", branch, s.name)
	} else if !strings.HasPrefix(ref, "refs/") {
		ref, hint = "the worktree .git/"+ref, "choose another name or, if that worktree is gone, run: git worktree prune"
	}
	if b, ok := removed.Find(s.stateDir, s.name); ok {
		hint = fmt.Sprintf("bring that box back with: box restore %s; or %s", b.ID(), hint)
	}
	return problem(hint, "can't name a new box %s: %s %w, with the work of an earlier box of that name", s.name, ref, worktree.ErrBranchTaken)
}
