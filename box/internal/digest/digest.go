// Package digest makes short keys for caches, and for noticing that a value has changed.
package digest

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
)

// Of returns 16 hex digits that stand for v's JSON form. Some are stored, such
// as those in container labels, so the method must not change.
func Of[T any](v T) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err) // only for types that JSON can't hold
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}
