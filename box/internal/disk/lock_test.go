//go:build linux

package disk

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"
)

func TestLockExcludes(t *testing.T) {
	dir := t.TempDir()
	first, err := Lock(t.Context(), dir)
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := Lock(ctx, dir); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a second Lock = %v", err)
	}
	must(t, first.Close())
	second, err := Lock(t.Context(), dir)
	must(t, err)
	must(t, second.Close())
}

func TestLockOfReplacedFolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		first, err := Lock(t.Context(), dir)
		must(t, err)
		result := make(chan error)
		go func() {
			_, err := Lock(t.Context(), dir)
			result <- err
		}()
		synctest.Wait()
		must(t, os.Remove(dir))
		must(t, os.Mkdir(dir, 0o700))
		must(t, first.Close())
		if err := <-result; !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Lock = %v, want fs.ErrNotExist", err)
		}
	})
}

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
