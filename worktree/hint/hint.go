// Package hint attaches a next step to an error, so that the command line can print both.
// Every package makes such errors with [Errorf] or [With], and reads the step with [Of].
//
// It is for box's own packages. Callers of package box use box.Hint.
package hint

import (
	"errors"
	"fmt"
	"reflect"
	"strings"
	"syscall"
)

// An Error is an error with a next step.
type Error struct {
	Err error
	// Hint says what to do, if possible with a command to paste.
	Hint string
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// As lets [errors.As] find e as a box.Error.
func (e *Error) As(target any) bool { return AsTwin(e, target) }

// AsTwin implements the As method for an error that is a pointer to a struct. It matches any error
// type that has the same fields. This package can't name the types of package box, which imports it.
func AsTwin(err error, target any) bool {
	from, to := reflect.ValueOf(err), reflect.ValueOf(target).Elem()
	matches := from.CanConvert(to.Type())
	if matches {
		to.Set(from.Convert(to.Type()))
	}
	return matches
}

// Errorf formats an error and gives it the next step.
func Errorf(next, format string, args ...any) error { return With(fmt.Errorf(format, args...), next) }

// With gives err a next step, in place of any that it has.
func With(err error, next string) error { return &Error{Err: err, Hint: next} }

// Or gives err a next step, unless err is nil or already has one.
func Or(err error, next string) error {
	if err == nil || Of(err) != "" {
		return err
	}
	return With(err, next)
}

// A hinter is an error type that works out its next step from its own fields.
type hinter interface {
	error
	Hint() string
}

// Of returns the next step after err, or "".
func Of(err error) string {
	if diskIsFull(err) {
		return "free some disk space and try again; box rm and box prune give back what boxes take"
	}
	// A RefusedError wraps a failure whose own hint doesn't know of the refused hosts.
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		return refused.Hint()
	}
	if known, ok := errors.AsType[*Error](err); ok {
		return known.Hint
	}
	if known, ok := errors.AsType[hinter](err); ok {
		return known.Hint()
	}
	return ""
}

// diskIsFull looks at the error's text, because that is all that git and the
// engines pass on. Any step can meet a full disk, and its usual hint would then mislead.
func diskIsFull(err error) bool {
	if err == nil {
		return false
	}
	text := strings.ToLower(err.Error())
	return strings.Contains(text, syscall.ENOSPC.Error()) || strings.Contains(text, syscall.EDQUOT.Error())
}
