package jsonc

import (
	"fmt"
	"slices"
	"strings"

	"box/worktree/hint"
)

// Distinct is like [Value.Members], but refuses a repeated key. If known is not nil, it also refuses a
// key that is not in known. Those errors have a Hint method.
func (v Value) Distinct(known []string) ([]Member, error) {
	members, err := v.Members()
	seen := map[string]bool{}
	for _, m := range members {
		if seen[m.Key] {
			return nil, m.Wrap(hint.Errorf("keep one of them", "the key %q appears twice", m.Key))
		}
		if known != nil && !slices.Contains(known, m.Key) {
			return nil, m.Wrap(UnknownKey(m.Key, known))
		}
		seen[m.Key] = true
	}
	return members, err
}

// UnknownKey returns an error whose hint suggests the closest known key, or else lists them all.
func UnknownKey(key string, known []string) error {
	next := "the keys are " + strings.Join(known, ", ")
	if meant, ok := Suggest(key, known); ok {
		next = fmt.Sprintf("did you mean %q?", meant)
	}
	return hint.Errorf(next, "unknown key %q", key)
}
