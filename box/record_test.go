//go:build linux

package box

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"testing"
)

func TestBoxThatComesAndGoesIsNeverDamaged(t *testing.T) {
	h, project := newTestHost(t)
	s, draft, trash := state{h, "shop-1"}, state{h, draftName}, state{h, ".removed-" + "shop-1"}
	var done atomic.Bool
	var readers sync.WaitGroup
	defer readers.Wait()
	defer done.Store(true)
	for range 4 {
		readers.Go(func() {
			for !done.Load() {
				if _, err := s.load(); err != nil && !errors.Is(err, ErrNotFound) {
					t.Error(err)
					return
				}
			}
		})
	}
	for range 200 {
		write(t, draft.file(recordFile), `{"format": 1, "project": "`+project+`"}`)
		must(t, os.Rename(draft.file(""), s.file("")))
		must(t, os.Rename(s.file(""), trash.file("")))
		must(t, os.RemoveAll(trash.file("")))
	}
}

func TestBoxWithoutItsRecordIsDamaged(t *testing.T) {
	h, _ := newTestHost(t)
	empty, dangling := state{h, "empty"}, state{h, "dangling"}
	must(t, os.MkdirAll(empty.file(""), 0o700))
	must(t, os.Symlink("nowhere", dangling.file("")))
	for _, s := range []state{empty, dangling} {
		_, err := s.load()
		wantProblem(t, err, "is damaged")
	}
}
