package jsonc

import (
	"fmt"
	"slices"
	"strings"
)

// Distinct is like [Value.Members], but refuses a repeated key. If known is not nil, it also refuses a
// key that is not in known. Those errors have a Hint method.
func (v Value) Distinct(known []string) ([]Member, error) {
	members, err := v.Members()
	seen := map[string]bool{}
	for _, m := range members {
		if seen[m.Key] {
			return nil, m.Wrap(WithHint(fmt.Errorf("the key %q appears twice", m.Key), "keep one of them"))
		}
		if known != nil && !slices.Contains(known, m.Key) {
			return nil, m.Wrap(UnknownKey(m.Key, known))
		}
		seen[m.Key] = true
	}
	return members, err
}

// UnknownKey returns an error whose Hint suggests the closest known key, or else lists them all.
func UnknownKey(key string, known []string) error {
	hint := "the keys are " + strings.Join(known, ", ")
	if meant, ok := Suggest(key, known); ok {
		hint = fmt.Sprintf("did you mean %q?", meant)
	}
	return WithHint(fmt.Errorf("unknown key %q", key), hint)
}
