package devcontainer

import (
	"slices"
	"strings"
	"unicode"
)

// These keep a hostile file from filling the screen.
const (
	maxOmissions = 100
	maxLine      = 400
)

// omissions is a list of ignored fields. It has no duplicates, and each item is one printable line.
type omissions []Omitted

func (o *omissions) add(field, reason string) {
	next := Omitted{oneLine(field), oneLine(reason)}
	switch {
	case len(*o) > maxOmissions || slices.Contains(*o, next):
	case len(*o) == maxOmissions:
		*o = append(*o, Omitted{"other fields", "there are too many to list"})
	default:
		*o = append(*o, next)
	}
}

func oneLine(text string) string {
	line := []rune(strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return '?'
		}
		return r
	}, text))
	if len(line) > maxLine {
		return string(line[:maxLine]) + "..."
	}
	return string(line)
}

// ignore records a field that has no effect, and where it came from.
func (d *decoder) ignore(field, reason string) {
	if d.origin != "" {
		reason = "from " + d.origin + ": " + reason
	}
	d.ignored.add(field, reason)
}
