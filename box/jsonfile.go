//go:build linux

package box

import (
	"encoding/json"
	"os"
	"path/filepath"

	"box/box/internal/disk"
	"box/worktree/bounded"
)

// maxStateFile is far more than box writes to a record, a cache or a network log.
const maxStateFile = 64 << 20

// writeCache ignores failure, which costs only time.
func writeCache[T any](path string, v T) {
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	_ = writeJSON(path, v, disk.Replace)
}

func readJSON[T any](path string, v *T) error {
	text, err := bounded.ReadFile(path, maxStateFile)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, v)
}

func writeJSON[T any](path string, v T, replace func(string, []byte) error) error {
	text, err := json.MarshalIndent(v, "", "\t")
	if err != nil {
		return err
	}
	return replace(path, append(text, '\n'))
}
