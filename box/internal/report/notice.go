package report

import (
	"fmt"
	"slices"
	"strings"

	"box/box/internal/digest"
)

// A Notice is a line that a box gives only once.
type Notice struct {
	// Key is what the box's record stores. It has no space, and stays the same when Text is reworded.
	Key  string
	Text string
}

// Key returns the key for a kind of notice about some facts. Records store it, so a kind must keep its name.
func Key(kind string, facts ...any) string { return kind + ":" + digest.Of(fmt.Sprintln(facts...)) }

// Noticef formats a notice whose facts are args.
func Noticef(kind, format string, args ...any) Notice {
	return Notice{Key(kind, args...), fmt.Sprintf(format, args...)}
}

// Is reports whether key belongs to a notice of this kind.
func Is(key, kind string) bool { return strings.HasPrefix(key, kind+":") }

// Notices is a list without repeats.
type Notices []Notice

// Addf adds the result of [Noticef], unless the list has it.
func (all *Notices) Addf(kind, format string, args ...any) {
	if n := Noticef(kind, format, args...); !slices.Contains(*all, n) {
		*all = append(*all, n)
	}
}

// Texts returns the line of each notice.
func (all Notices) Texts() (lines []string) {
	for _, n := range all {
		lines = append(lines, n.Text)
	}
	return lines
}
