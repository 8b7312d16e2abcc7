//go:build linux

package engine

import (
	"errors"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestServiceLogOutlastsARestart(t *testing.T) {
	dir := t.TempDir()
	s := service{socket: filepath.Join(dir, "socket"), log: filepath.Join(dir, "log")}
	for _, tt := range []struct{ script, cause string }{{"echo crashed >&2", "crashed"}, {"exit 3", "exit status 3"}} {
		s.command = func(log *os.File) (*exec.Cmd, error) {
			cmd := exec.Command("sh", "-c", tt.script)
			cmd.Stderr = log
			return cmd, cmd.Start()
		}
		if _, err := s.start(t.Context()); err == nil || err.Error() != "its service did not start: "+tt.cause {
			t.Errorf("%s: got %v", tt.script, err)
		}
	}
	if text, _ := os.ReadFile(s.log); string(text) != "crashed\n" {
		t.Errorf("the log holds %q", text)
	}
}

func TestACrashIsNamed(t *testing.T) {
	for _, name := range []string{Podman, Docker} {
		var calls atomic.Int32
		f := newFakeEngine()
		for _, path := range []string{"/libpod/containers/create", "/containers/create"} {
			f.HandleFunc(path, func(http.ResponseWriter, *http.Request) {
				calls.Add(1)
				panic(http.ErrAbortHandler)
			})
		}
		if _, err := f.connect(t, name).Create(t.Context(), Spec{}); !errors.Is(err, ErrLost) || calls.Load() != 1 {
			t.Errorf("%s: got %v after %d calls", name, err, calls.Load())
		}
	}
}

func TestKeepIDCreatesTakeTurns(t *testing.T) {
	var busy sync.Mutex
	f := newFakeEngine()
	f.HandleFunc("/libpod/containers/create", func(w http.ResponseWriter, _ *http.Request) {
		if !busy.TryLock() {
			panic(http.ErrAbortHandler)
		}
		time.Sleep(10 * time.Millisecond) // gives the others time to overlap
		busy.Unlock()
		_, _ = w.Write([]byte("{}"))
	})
	var wg sync.WaitGroup
	for range 8 {
		e := f.connect(t, Podman).(*podman)
		e.info.Rootless = true
		wg.Go(func() {
			if _, err := e.Create(t.Context(), Spec{}); err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
}

func TestRootlessDockerThatIsDownIsStillChosen(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("DOCKER_HOST", "")
	t.Setenv("XDG_RUNTIME_DIR", dir)
	t.Setenv("XDG_CONFIG_HOME", dir)
	if got, _ := dockerSocket(); got != "/var/run/docker.sock" {
		t.Errorf("without a rootless daemon: %s", got)
	}
	if err := os.MkdirAll(dir+"/systemd/user/default.target.wants/docker.service", 0o700); err != nil {
		t.Fatal(err)
	}
	if got, _ := dockerSocket(); got != dir+"/docker.sock" {
		t.Errorf("with its service enabled: %s", got)
	}
}
