//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"box/worktree/lock"
)

var (
	// ErrNotFound means that there is no box of that name.
	ErrNotFound = errors.New("no such box")
	// ErrClosed means that a [Box] was used after its Close.
	ErrClosed = errors.New("the box is closed")
	// ErrHasWork means that a box was kept because it holds work, or might.
	ErrHasWork = errors.New("kept")
)

// An Error is an error with a next step.
type Error struct {
	Err error
	// Hint says what to do, if possible with a command to paste.
	Hint string
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

func withHint(err error, hint string) error { return &Error{Err: err, Hint: hint} }

// orHint gives err a next step, unless it is nil or has one of its own.
func orHint(err error, hint string) error {
	if err == nil || Hint(err) != "" {
		return err
	}
	return withHint(err, hint)
}

// Hint returns the next step after an error of this package's, or "".
func Hint(err error) string {
	if diskIsFull(err) {
		return "free some disk space and try again; box rm and box prune give back what boxes take"
	}
	// Before the hint of the failure that it wraps, which doesn't know of the hosts.
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused.Hint()
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Hint
	}
	type hinter interface {
		error
		Hint() string
	}
	if known, ok := errors.AsType[hinter](err); ok {
		return known.Hint()
	}
	return ""
}

// diskIsFull goes by the text, which is all that git and the engines pass on. Any
// step can meet a full disk, and its own hint would then mislead.
func diskIsFull(err error) bool {
	if err == nil {
		return false
	}
	text := strings.ToLower(err.Error())
	return strings.Contains(text, syscall.ENOSPC.Error()) || strings.Contains(text, syscall.EDQUOT.Error())
}

func problem(hint, format string, args ...any) error {
	return withHint(fmt.Errorf(format, args...), hint)
}

// A Reporter hears what the user should know. Its functions may be nil, and may
// be called from several goroutines.
type Reporter struct {
	// Notice gets one line, such as that a limit is not enforced.
	Notice func(text string)
	// Progress gets the latest detail of work that may be long, and an empty task when that is over.
	Progress func(task, detail string)
}

func (r Reporter) notice(text string) {
	if r.Notice != nil {
		r.Notice(text)
	}
}

// watchLocks returns a context under which a long wait for a lock is a notice.
func (r Reporter) watchLocks(ctx context.Context) context.Context {
	return lock.WithNotice(ctx, r.Notice)
}

// during reports task for as long as work runs.
func (r Reporter) during(task string, work func(detail func(string)) error) error {
	if r.Progress == nil {
		return work(func(string) {})
	}
	r.Progress(task, "")
	defer r.Progress("", "")
	return work(func(detail string) { r.Progress(task, detail) })
}
