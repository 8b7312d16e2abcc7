//go:build linux

package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"
)

// This process plays the one that has the recorded number, and signal 0 does nothing to it.
func TestSignalsOnlyItsOwnProcess(t *testing.T) {
	var namespace unix.Stat_t
	if err := unix.Stat("/proc/self/ns/pid", &namespace); err != nil {
		t.Fatal(err)
	}
	started := func(ino uint64) string {
		return fmt.Sprintf(`{"child-pid": %d, "pid-namespace": %d}`+"\n", os.Getpid(), ino)
	}
	for _, tt := range []struct {
		name, status, locked string
		want                 bool
	}{
		{"running", started(namespace.Ino), statusFile, true},
		{"bubblewrap was killed", started(namespace.Ino), outputFile, true},
		{"after a reboot", started(namespace.Ino), "", false},
		{"a number of another namespace", started(namespace.Ino + 1), statusFile, false},
		{"just ended", started(namespace.Ino) + `{"exit-code": 0}`, statusFile, false},
		{"not yet started", `{"child-pid": 1`, statusFile, false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			s := sandbox(filepath.Join(t.TempDir(), "id"))
			if tt.locked != "" {
				lock, err := createLocked(s.file(tt.locked))
				if err != nil {
					t.Fatal(err)
				}
				defer lock.Close()
			}
			if err := os.WriteFile(s.file(statusFile), []byte(tt.status), 0o600); err != nil {
				t.Fatal(err)
			}
			if got := s.signal(0); got != tt.want {
				t.Errorf("signalled = %v, want %v", got, tt.want)
			}
		})
	}
}
