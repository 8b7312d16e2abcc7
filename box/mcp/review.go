//go:build linux

package mcp

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"box/box"
	"box/box/internal/inside"
)

const (
	patchLimit = 64 << 10
	// listLimit is for each list of files, commits or hosts.
	listLimit = 200
)

type diffing struct {
	target
	Patch bool `json:"patch,omitempty" jsonschema:"also return a patch, whose middle is cut if it is long"`
}

type diffed struct {
	box.Changes
	Unlisted int      `json:"unlisted,omitempty" jsonschema:"how many entries were cut from the lists"`
	Patch    string   `json:"patch,omitempty"`
	CutBytes int64    `json:"cut_bytes,omitempty" jsonschema:"how much of the patch was left out"`
	Notices  []string `json:"notices,omitempty"`
}

func (s *server) diff(ctx context.Context, in diffing) (d diffed, err error) {
	h, err := s.find(in.target)
	if err != nil {
		return d, err
	}
	patch := &clip{limit: patchLimit}
	if in.Patch { // first, so that the list has every file that is in it
		if err := box.Patch(ctx, h.name, patch, h.reporter); err != nil {
			return d, err
		}
	}
	if d.Changes, err = box.Diff(ctx, h.name, h.reporter); err != nil {
		return d, err
	}
	walls, err := inside.WallsOf(h.name)
	if err != nil {
		return d, err
	}
	d.Notices = h.news()
	// The host makes the patch, and sees a hidden file that the user has replaced or added.
	if i := slices.IndexFunc(d.Files, func(f box.FileChange) bool { return walls.Hides(f.Path) }); in.Patch && i >= 0 {
		d.Notices = append(d.Notices, fmt.Sprintf("no patch, since it would show %q, which is hidden; run git diff in the box", d.Files[i].Path))
	} else {
		d.Patch, d.CutBytes = patch.String(), patch.cut
	}
	// So that a flood of harmless files pushes no risky one off the list.
	risky := slices.DeleteFunc(slices.Clone(d.Files), func(f box.FileChange) bool { return f.Risk == "" })
	d.Files = append(risky, slices.DeleteFunc(d.Files, func(f box.FileChange) bool { return f.Risk != "" })...)
	d.Unlisted = shorten(&d.Files) + shorten(&d.Commits) + shorten(&d.Hosts) + shorten(&d.Refs)
	return d, nil
}

// shorten returns how many entries it cut.
func shorten[T any](list *[]T) int {
	all := len(*list)
	*list = first(*list, listLimit)
	return all - len(*list)
}

type recorded struct {
	Files int `json:"files"`
}

func (s *server) checkpoint(ctx context.Context, t target) (recorded, error) {
	h, err := s.find(t)
	if err != nil {
		return recorded{}, err
	}
	files, err := box.Checkpoint(ctx, h.name, h.reporter)
	return recorded{files}, err
}

type undoing struct {
	target
	Confirm string `json:"confirm,omitempty" jsonschema:"the confirm of the plan to apply"`
}

type undone struct {
	Applied  bool     `json:"applied"`
	Confirm  string   `json:"confirm,omitempty" jsonschema:"call undo again with this to apply the plan"`
	Redo     bool     `json:"redo,omitempty" jsonschema:"whether this takes back an undo"`
	Restore  []string `json:"restore,omitempty"`
	Delete   []string `json:"delete,omitempty"`
	Skipped  []string `json:"skipped,omitempty"`
	Unlisted int      `json:"unlisted,omitempty" jsonschema:"how many files were cut from the lists"`
}

var errOnlyPlanned = errors.New("only planned")

// undo takes two calls, so that an agent can't apply a plan unseen: in place,
// nothing tells the user's edits from those of a box that is open.
func (s *server) undo(ctx context.Context, in undoing) (u undone, err error) {
	h, err := s.find(in.target)
	if err != nil {
		return u, err
	}
	var plan box.UndoPlan
	var late []box.SkippedFile
	approve := func(p box.UndoPlan) error {
		plan = p
		if err := checkWritable(h.name, slices.Concat(p.Restore, p.Delete)); err != nil {
			return err
		}
		sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %t", p.Restore, p.Delete, p.Redo))
		switch confirm := fmt.Sprintf("%x", sum[:4]); in.Confirm {
		case confirm:
			return nil
		case "":
			u.Confirm = confirm
			return errOnlyPlanned
		}
		return problem("call undo without confirm to see the plan", "that is not the confirm of the present plan, so nothing was restored")
	}
	err = h.idle(func() error {
		// What it has running could write over the files again.
		if err := h.letGo(); err != nil {
			return err
		}
		late, err = box.Undo(ctx, h.name, approve, h.reporter)
		return err
	})
	if err != nil && !errors.Is(err, errOnlyPlanned) {
		return u, err
	}
	u.Applied, u.Redo, u.Restore, u.Delete = err == nil, plan.Redo, plan.Restore, plan.Delete
	for _, f := range slices.Concat(plan.Skipped, late) {
		u.Skipped = append(u.Skipped, f.Path+": "+f.Reason)
	}
	slices.Sort(u.Skipped)
	u.Skipped = slices.Compact(u.Skipped)
	u.Unlisted = shorten(&u.Restore) + shorten(&u.Delete) + shorten(&u.Skipped)
	return u, nil
}

// checkWritable keeps undo, which the host carries out, from writing what no command could.
func checkWritable(name string, paths []string) error {
	walls, err := inside.WallsOf(name)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(paths, walls.Keeps); i >= 0 {
		return problem("change your own files back with run, or ask the user to run: box undo "+name, "undo would change %q, which this box may not write", paths[i])
	}
	return nil
}
