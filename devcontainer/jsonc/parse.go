// Package jsonc reads JSON with comments and trailing commas, in the encodings that editors save. It
// records each value's position, so that errors can point to it.
//
// It bounds the size and depth of its input. It does not escape file names or
// the text of errors for a terminal.
package jsonc

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

// MaxSize is the largest input, in bytes, that Parse accepts.
const MaxSize = 1 << 20

const maxDepth = 64

// source is a file's text in UTF-8.
type source struct {
	name string
	text []byte
}

// Parse reads one value. Syntax errors read "name:LINE:COL: what". A file that
// is blank or holds only comments gives the zero Value.
func Parse(name string, data []byte) (Value, error) {
	if len(data) > MaxSize {
		return Value{}, fmt.Errorf("%s: the file is larger than 1 MiB", name)
	}
	text, err := toUTF8(data)
	if err != nil {
		return Value{}, fmt.Errorf("%s: %w", name, err)
	}
	src := &source{name, text}
	code, err := src.withoutComments()
	if err != nil || len(bytes.TrimSpace(code)) == 0 {
		return Value{}, err
	}
	root, err := hujson.Parse(code)
	if err != nil {
		return Value{}, src.syntaxError(err)
	}
	return Value{src, &root}, nil
}

// withoutComments returns the text with its comments replaced by spaces, so a comment need not be valid
// UTF-8. It also checks the nesting depth, because the parser recurses without a limit.
func (s *source) withoutComments() ([]byte, error) {
	code := bytes.Clone(s.text)
	depth := 0
	for i := 0; i < len(code); i++ {
		switch rest := code[i:]; {
		case rest[0] == '"':
			start := i
			for i++; i < len(code) && code[i] != '"' && code[i] != '\n'; i++ {
				if code[i] == '\\' {
					i++
				}
			}
			if i >= len(code) || code[i] != '"' {
				return nil, s.wrap(start, errors.New("the string has no closing quote on its line"))
			}
		case bytes.HasPrefix(rest, []byte("//")):
			comment, _, _ := bytes.Cut(rest, []byte("\n"))
			blank(comment)
		case bytes.HasPrefix(rest, []byte("/*")):
			end := bytes.Index(rest[2:], []byte("*/"))
			if end < 0 {
				return nil, s.wrap(i, errors.New("the comment has no closing */"))
			}
			blank(rest[:end+len("/**/")])
		case bytes.HasPrefix(rest, []byte("\u00a0")):
			// Text pasted from a web page is often indented with no-break spaces.
			blank(rest[:len("\u00a0")])
		case rest[0] == '{' || rest[0] == '[':
			if depth++; depth > maxDepth {
				return nil, s.wrap(i, fmt.Errorf("values are nested more than %d deep", maxDepth))
			}
		case rest[0] == '}' || rest[0] == ']':
			depth--
		}
	}
	return code, nil
}

func blank(text []byte) {
	for i := range text {
		if text[i] != '\n' {
			text[i] = ' '
		}
	}
}

// syntaxError rewords an error from hujson, which gives its position only in its message.
func (s *source) syntaxError(err error) error {
	var line, column int
	cause := errors.Unwrap(err)
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column); scanErr != nil || cause == nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	offset := 0
	for range line - 1 {
		offset += bytes.IndexByte(s.text[offset:], '\n') + 1
	}
	what := cause.Error()
	switch {
	case strings.HasSuffix(what, "unexpected EOF"):
		what = "the file ends before its last } or ]"
	case strings.HasPrefix(what, `invalid literal: "`):
		what = `the string holds a tab or a lone backslash: write \t or \\`
	case strings.HasPrefix(what, "invalid literal: "):
		what = fmt.Sprintf("%.40s needs double quotes, or is a misspelt true, false, null or number", strings.TrimPrefix(what, "invalid literal: "))
	}
	return s.wrap(min(offset+column-1, len(s.text)), errors.New(what))
}

func (s *source) wrap(offset int, err error) error { return positionError{s, offset, err} }

// A positionError computes its line and column only when it is printed. That keeps it cheap for a
// caller that makes one for each value of a long file and keeps only the first.
type positionError struct {
	*source
	offset int
	err    error
}

func (e positionError) Unwrap() error { return e.err }

// Error counts columns in characters, as editors do.
func (e positionError) Error() string {
	before := e.text[:e.offset]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return fmt.Sprintf("%s:%d:%d: %v", e.name, line, column, e.err)
}
