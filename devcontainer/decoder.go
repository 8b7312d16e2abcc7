package devcontainer

import (
	"errors"
	"fmt"
	"strings"

	"box/devcontainer/jsonc"
)

// A position is a location in a file that an error can point to.
type position interface{ Wrap(error) error }

// A decoder reads typed values from JSON. It keeps the first error and continues with zero values, so
// that one bad field in an image's label doesn't discard the other fields.
type decoder struct {
	variables map[string]string // nil leaves every ${...} as written
	origin    string            // where the fields come from; empty for the project's own file
	ignored   omissions
	err       error

	project Project
	views   []view // where the project's folders appear in the container
	// keepLocal leaves ${localEnv:NAME} as written. Each command then expands it, so that no value is stored.
	keepLocal bool
}

func (d *decoder) fail(at position, err error) {
	if d.err == nil {
		d.err = at.Wrap(err)
	}
}

// text reads a string and substitutes its variables. Null reads as empty.
func (d *decoder) text(v jsonc.Value, field string) string {
	if kind := v.Kind(); kind != jsonc.String && kind != jsonc.Null {
		d.fail(v, fmt.Errorf("%s must be a string", field))
		return ""
	}
	return d.scalar(v, field)
}

// scalar is like text, but also takes a number or a boolean, as written.
func (d *decoder) scalar(v jsonc.Value, field string) string {
	switch {
	case v.Kind() == jsonc.Array || v.Kind() == jsonc.Object:
		d.fail(v, fmt.Errorf("%s must be a string", field))
	case strings.Contains(v.Text(), "\x00"):
		d.fail(v, fmt.Errorf("%s holds a NUL character", field))
	default:
		return d.substitute(v.Text())
	}
	return ""
}

// members reads an object as JavaScript does: a repeated key keeps its first position and takes its
// last value. Null and [] read as empty.
func (d *decoder) members(v jsonc.Value, field string) []jsonc.Member {
	if v.Kind() == jsonc.Null || v.Kind() == jsonc.Array && len(v.Elements()) == 0 {
		return nil
	}
	all, err := v.Members()
	if err != nil {
		d.fail(v, errors.New(field+" must be an object, in braces"))
	}
	return lastWins(all, func(m jsonc.Member) string { return m.Key })
}

// lastWins keeps one item for each key: the last one, at the index of the first.
func lastWins[T any](items []T, key func(T) string) []T {
	var kept []T
	index := map[string]int{}
	for _, item := range items {
		if i, ok := index[key(item)]; ok {
			kept[i] = item
			continue
		}
		index[key(item)] = len(kept)
		kept = append(kept, item)
	}
	return kept
}

// list reads an array. A single value is read as an array of one.
func list(v jsonc.Value) []jsonc.Value {
	if v.Kind() == jsonc.Array || v.Kind() == jsonc.Null {
		return v.Elements()
	}
	return []jsonc.Value{v}
}

// isEmpty reports whether v is null, false or empty.
func isEmpty(v jsonc.Value) bool {
	switch string(v.JSON()) {
	case "null", "false", `""`, "[]", `[""]`, "{}":
		return true
	}
	return false
}
