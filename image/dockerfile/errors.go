package dockerfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"box/worktree/hint"
)

// An Error is a reason why a Dockerfile can't be built.
type Error struct {
	File string
	// Line is 0 if the problem is the whole file's.
	Line int
	Err  error
}

// Error returns a message that is safe to print, even where it quotes the project's files.
func (e *Error) Error() string {
	where := e.File
	if e.Line > 0 {
		where = fmt.Sprintf("%s:%d", e.File, e.Line)
	}
	return printable(where + ": " + e.Err.Error())
}

func (e *Error) Unwrap() error { return e.Err }

// Hint returns the next step, or "" if the message says it all.
func (e *Error) Hint() string { return hint.Of(e.Err) }

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, text)
}

// refuse returns an error with a hint. [position.wrap] adds the file and line later.
func refuse(next, format string, args ...any) error { return hint.Errorf(next, format, args...) }

type position struct {
	file string
	line int
}

// wrap gives err this position, unless it already has one.
func (p position) wrap(err error) error {
	if err == nil {
		return nil
	}
	if own, ok := errors.AsType[*Error](err); ok {
		return own
	}
	if next := hint.Of(err); next != "" {
		err = hint.With(err, printable(next))
	}
	return &Error{p.file, p.line, err}
}
