//go:build linux

package runs

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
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

func TestFullFileDropsItsOlderHalf(t *testing.T) {
	file := filepath.Join(t.TempDir(), "runs")
	if err := errors.Join(os.WriteFile(file, make([]byte, (maxRuns-1)*runSize), 0o600), Append(file, Run{1, 2})); err != nil {
		t.Fatal(err)
	}
	if got := Read(file); len(got) != maxRuns/2 || got[len(got)-1] != (Run{1, 2}) {
		t.Errorf("%d runs are left", len(got))
	}
}

func TestCover(t *testing.T) {
	rs := Runs{{Start: 5e9 + 10, End: 5e9 + 20}}
	// A stamp with no nanoseconds may have been cut down from any time in its second.
	for stamp, want := range map[unix.StatxTimestamp]bool{
		{Sec: 5, Nsec: 9}: false, {Sec: 5, Nsec: 10}: true, {Sec: 5, Nsec: 20}: true, {Sec: 5, Nsec: 21}: false, {Sec: 5}: true, {Sec: 4}: false, {Sec: 6}: false,
	} {
		if got := rs.Cover(stamp); got != want {
			t.Errorf("Cover(%v) = %v", stamp, got)
		}
	}
}
