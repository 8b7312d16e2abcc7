//go:build linux

package box

import (
	"context"

	"box/box/internal/hint"
	"box/box/internal/lifecycle"
	"box/box/internal/report"
	"box/box/internal/sandbox"
	"box/box/internal/store"
)

var (
	// ErrNotFound means that there is no box of that name.
	ErrNotFound = store.ErrNotFound
	// ErrClosed means that a [Box] was used after its Close.
	ErrClosed = lifecycle.ErrClosed
	// ErrHasWork means that a box was kept because it holds work, or might.
	ErrHasWork = lifecycle.ErrHasWork
	// ErrUnguarded means that a running box could reach a path that its settings
	// hide or protect. Its next start repairs that.
	ErrUnguarded = sandbox.ErrUnguarded
)

type (
	// An Error is an error, Err, with a next step, Hint.
	Error = hint.Error
	// A RefusedError is the failure of an image build or a lifecycle command during
	// which the proxy refused hosts. It has what a caller needs to try again.
	RefusedError = hint.RefusedError
)

// Hint returns the next step after an error of this package's, or "".
func Hint(err error) string { return hint.Of(err) }

// A Reporter hears what the user should know. Its functions may be nil, and may
// be called from several goroutines.
type Reporter struct {
	// Notice gets one line, such as that a limit is not enforced.
	Notice func(text string)
	// Progress gets the latest detail of work that may be long, and an empty task when that is over.
	Progress func(task, detail string)
}

// start begins a call of the API. Under the context that it returns, a long wait for a lock becomes a notice.
func (r Reporter) start(ctx context.Context) (context.Context, report.Reporter) {
	return report.Reporter(r).WatchLocks(ctx), report.Reporter(r)
}
