//go:build linux

package disk

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestHold(t *testing.T) {
	path := filepath.Join(t.TempDir(), "busy")
	if Held(path) {
		t.Error("a missing file is held")
	}
	first, err := Hold(path)
	must(t, err)
	must(t, os.Chtimes(path, time.Unix(1, 0), time.Unix(1, 0)))
	second, err := Hold(path)
	must(t, err)
	if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()) > time.Minute {
		t.Errorf("the file is not marked as used: %v", err)
	}
	must(t, first.Close())
	for range 2 {
		if !Held(path) {
			t.Error("the second hold was lost")
		}
	}
	must(t, second.Close())
	if Held(path) {
		t.Error("the file is still held")
	}
}
