//go:build linux

package runs

import (
	"errors"
	"os"
	"testing"
)

func TestRunCoversAWriteJustBeforeItsEnd(t *testing.T) {
	mark, file := t.TempDir()+"/mark", t.TempDir()+"/config"
	for range 100 {
		// The look between the writes makes a recent kernel stamp the second with the exact time.
		err := errors.Join(Open(mark), os.WriteFile(file, []byte("a"), 0o600))
		_, lookErr := Stat(file)
		err = errors.Join(err, lookErr, os.WriteFile(file, []byte("b"), 0o600))
		run := Opened(mark)
		st, statErr := Stat(file)
		if err := errors.Join(err, statErr); err != nil || !run.Cover(st.Ctime) {
			t.Fatalf("the run %v misses a write at %v (%v)", run, st.Ctime, err)
		}
	}
}
