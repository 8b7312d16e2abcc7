//go:build linux

package box

import (
	"context"
	"errors"
	"slices"

	"box/box/internal/disk"
	"box/worktree/checkpoint"
)

// An UndoPlan is what taking back a run does to the files.
type UndoPlan struct {
	Restore, Delete []string
	Skipped         []SkippedFile
	// Redo means that the run was itself an undo.
	Redo bool
}

// A SkippedFile is one that an undo leaves as it is.
type SkippedFile struct{ Path, Reason string }

// Undo takes back the last run of a box that changed any file, if approve
// returns nil. It returns the files that it skipped in the end.
// It leaves commits and ignored files alone, and can itself be undone.
func Undo(ctx context.Context, name string, approve func(UndoPlan) error, r Reporter) (late []SkippedFile, err error) {
	// The box is not locked while the user thinks, so the plan is made twice.
	var approved *checkpoint.Undo
	if err := tellHooksNotUndone(ctx, name, r); err != nil {
		return nil, err
	}
	err = withUndo(ctx, name, r, func(_ checkpoint.Store, undo *checkpoint.Undo) error {
		approved = undo
		return nil
	})
	if err == nil {
		err = approve(UndoPlan{approved.Restore, approved.Delete, skippedFiles(approved.Skipped), approved.Redo})
	}
	if err != nil {
		return nil, err
	}
	err = withUndo(ctx, name, r, func(store checkpoint.Store, undo *checkpoint.Undo) error {
		if !slices.Equal(undo.Restore, approved.Restore) || !slices.Equal(undo.Delete, approved.Delete) || undo.Redo != approved.Redo {
			return problem("look again with: box undo "+name, "the files of %s changed while you were looking", name)
		}
		skipped, err := store.Apply(context.WithoutCancel(ctx), undo)
		late = skippedFiles(skipped)
		return err
	})
	return late, err
}

func withUndo(ctx context.Context, name string, r Reporter, use func(checkpoint.Store, *checkpoint.Undo) error) error {
	return withBox(ctx, name, r, func(s state, rec *record) error {
		if disk.Held(s.file(busyFile)) {
			return problem("wait for it, or run: box stop "+name, "a command is running in %s", name)
		}
		store := s.checkpoints(rec)
		if err := store.End(ctx); err != nil {
			return err
		}
		if s.busy() {
			// What it has running may write again.
			defer func() { _ = store.Begin(context.WithoutCancel(ctx)) }()
		}
		undo, err := store.PlanUndo(ctx)
		if errors.Is(err, checkpoint.ErrNothingToUndo) {
			return problem("files that git ignores are not recorded", "%s has changed no file that could be restored", name)
		} else if err != nil {
			return err
		}
		return use(store, undo)
	})
}

func skippedFiles(skips []checkpoint.Skip) (files []SkippedFile) {
	for _, skip := range skips {
		files = append(files, SkippedFile{skip.Path, skip.Reason})
	}
	return files
}

// Checkpoint records a box's files now, and returns how many there are. While
// a command runs, it is the point that the next [Undo] goes back to.
func Checkpoint(ctx context.Context, name string, r Reporter) (files int, err error) {
	err = withBox(ctx, name, r, func(s state, rec *record) error {
		files, err = s.checkpoints(rec).Mark(ctx)
		return err
	})
	return files, err
}
