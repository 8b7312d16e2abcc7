//go:build linux

package box

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"box/box/internal/access"
	"box/box/internal/disk"
)

// ErrUnguarded means that a running box could reach a path that its settings
// hide or protect. Its next start mends that.
var ErrUnguarded = errors.New("is new or was replaced")

// makeMasks makes what covers hidden paths. With no capabilities, not even
// root can read them, and on a read-only mount nobody can change their modes.
func (s state) makeMasks() error {
	file, err := os.OpenFile(s.file(maskFile), os.O_CREATE|os.O_EXCL, 0)
	if err == nil {
		err = file.Close()
	}
	for _, err := range []error{err, os.Mkdir(s.file(maskFolder), 0)} {
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// checkMasks refuses a command in a box that has lost a mask, or lacks one.
func (b *Box) checkMasks(ctx context.Context) error {
	if len(b.settings.Hide)+len(b.settings.Protect) == 0 {
		return b.state.checkObeyed()
	}
	run := b.state.running()
	if run == nil {
		return problem("run the command again", "%s was stopped", b.Name())
	}
	return b.state.checkGuards(ctx, run, b.settings)
}

func (s state) checkGuards(ctx context.Context, run *running, settings Settings) error {
	if err := s.checkObeyed(); err != nil {
		return err
	}
	if len(settings.Hide)+len(settings.Protect) == 0 {
		return nil
	}
	want, err := run.Access.Tree.Plan(ctx, settings.rules())
	if err != nil {
		return explainAccess(err)
	}
	place, missing := run.Access.Missing(want.Guards)
	if !missing {
		return nil
	}
	verb := "protect"
	if slices.ContainsFunc(want.Hidden, func(h access.Place) bool { return disk.Within(h.Target, place.Target) }) {
		verb = "hide"
	}
	return problem("run the command again after: box stop "+s.name, "%s %w, and %s can't %s it without a restart", run.Access.Tree.Show(place.Target), ErrUnguarded, s.name, verb)
}
