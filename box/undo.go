package box

import (
	"context"
	"errors"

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
// returns nil. It returns the files that changed while approve ran, which it
// skips as well. It leaves commits and ignored files alone, and can itself be undone.
func Undo(ctx context.Context, name string, approve func(UndoPlan) error, r Reporter) (late []SkippedFile, err error) {
	err = withBox(ctx, name, r, func(s state, rec *record) error {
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
		if err := approve(UndoPlan{undo.Restore, undo.Delete, skippedFiles(undo.Skipped), undo.Redo}); err != nil {
			return err
		}
		skipped, err := store.Apply(context.WithoutCancel(ctx), undo)
		late = skippedFiles(skipped)
		return err
	})
	return late, err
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
