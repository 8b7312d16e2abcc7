//go:build linux

package lock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// heldElsewhere returns a folder whose lock is held, and not by this goroutine.
func heldElsewhere(t *testing.T) (string, *Lock) {
	dir := t.TempDir()
	l, err := Folder(t.Context(), Project, dir)
	must(t, err)
	l.HandOver()
	t.Cleanup(func() { l.Close() })
	return dir, l
}

func TestOrder(t *testing.T) {
	a, b := t.TempDir(), t.TempDir()
	refused := func(kind Kind) (panicked bool) {
		defer func() { panicked = recover() != nil }()
		l, err := Folder(t.Context(), kind, b)
		must(t, err)
		must(t, l.Close())
		return false
	}
	for first := Setup; first <= Service; first++ {
		held, err := Folder(t.Context(), first, a)
		must(t, err)
		for second := Setup; second <= Service; second++ {
			if got, want := refused(second), second <= first; got != want {
				t.Errorf("taking the lock on %s under that on %s: refused = %v", second, first, got)
			}
			tried, err := Try(t.Context(), second, b, 0)
			must(t, err)
			must(t, tried.Close())
		}
		must(t, held.Close())
		if refused(Setup) {
			t.Errorf("the closed lock on %s still counts", first)
		}
	}
}

func TestTryGivesUpInSilence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, _ := heldElsewhere(t)
		ctx := WithNotice(t.Context(), func(text string) { t.Error(text) })
		if _, err := Try(ctx, Project, dir, time.Minute); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Try = %v", err)
		}
	})
}

func TestReplacedFolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir, first := heldElsewhere(t)
		result := make(chan error)
		go func() {
			_, err := Folder(t.Context(), Project, dir)
			result <- err
		}()
		synctest.Wait()
		must(t, os.Remove(dir))
		must(t, os.Mkdir(dir, 0o700))
		must(t, first.Close())
		if err := <-result; !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("Folder = %v, want fs.ErrNotExist", err)
		}
	})
}

func TestWaitNamesTheChildThatKeptTheLock(t *testing.T) {
	dir, first := heldElsewhere(t)
	child := exec.CommandContext(t.Context(), "cat", "/dev/stdin", "secret")
	child.ExtraFiles = []*os.File{first.File()}
	stdin, err := child.StdinPipe()
	must(t, err)
	stdout, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	defer func() { _, _ = stdin.Close(), child.Wait() }()
	// Wait for the echo: by then, /proc shows the process's command line.
	_, err = fmt.Fprint(stdin, "x")
	must(t, err)
	_, err = stdout.Read(make([]byte, 1))
	must(t, errors.Join(err, first.Close()))

	synctest.Test(t, func(t *testing.T) {
		var said []string
		ctx, cancel := context.WithTimeout(WithNotice(t.Context(), func(text string) { said = append(said, text) }), time.Minute)
		defer cancel()
		if _, err := Folder(ctx, Project, dir); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("Folder = %v", err)
		}
		want := fmt.Sprintf(`waiting for process %d ("cat /dev/stdin") to release the lock on the project (%s)`, child.Process.Pid, dir)
		if got := strings.Join(said, "\n"); got != want {
			t.Errorf("the wait said %q, want %q", got, want)
		}
	})
}

func TestCleanUpAfterAnInterrupt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		signal := errors.New("terminated")
		ctx, interrupt := context.WithCancelCause(t.Context())
		cleanUp := context.WithoutCancel(WithInterrupt(ctx, ctx))
		interrupt(signal)

		dir, first := heldElsewhere(t)
		if _, err := Folder(cleanUp, Project, dir); !errors.Is(err, signal) {
			t.Errorf("with a holder that stays, Folder = %v", err)
		}
		time.AfterFunc(grace/2, func() { first.Close() })
		second, err := Folder(cleanUp, Project, dir)
		must(t, err)
		must(t, second.Close())
	})
}
