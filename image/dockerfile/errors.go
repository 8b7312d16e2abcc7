package dockerfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// An Error is a reason why a Dockerfile can't be built.
type Error struct {
	File string
	// Line is 0 if the problem is the whole file's.
	Line int
	Err  error
	hint string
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
func (e *Error) Hint() string { return printable(e.hint) }

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, text)
}

// refuse returns an error with a hint. [position.wrap] adds the file and line later.
func refuse(hint, format string, args ...any) error {
	return &Error{Err: fmt.Errorf(format, args...), hint: hint}
}

type position struct {
	file string
	line int
}

// wrap gives err this position, unless it already has one.
func (p position) wrap(err error) error {
	if err == nil {
		return nil
	}
	var own *Error
	if errors.As(err, &own) {
		if own.File != "" {
			return own
		}
		return &Error{p.file, p.line, own.Err, own.hint}
	}
	positioned := &Error{File: p.file, Line: p.line, Err: err}
	var hinted interface{ Hint() string }
	if errors.As(err, &hinted) {
		positioned.hint = hinted.Hint()
	}
	return positioned
}
