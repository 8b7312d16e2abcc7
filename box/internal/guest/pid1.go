//go:build linux

package guest

import (
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// spareThreads covers the system calls that the guest makes side by side.
const spareThreads = 6

// protectSelf keeps the box's own processes, which have the same user, from
// ending or steering the guest.
func protectSelf() error {
	// Caught and dropped: an ignored signal would stay ignored in commands.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGPIPE)

	// Go dies if it can't start a thread, as after a fork bomb. It keeps those
	// that it once had, so start them now.
	runtime.GOMAXPROCS(2)
	var locked, done sync.WaitGroup
	locked.Add(spareThreads)
	for range spareThreads {
		done.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	done.Wait()

	// This denies ptrace, and /proc/1/mem and /proc/1/fd.
	return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0)
}

// terminateAll asks every other process to end, and waits a while for that.
func terminateAll(grace time.Duration) {
	_ = syscall.Kill(-1, syscall.SIGTERM)
	// Shells ignore SIGTERM. Any other program could die of SIGHUP as it cleans up.
	for _, pid := range otherProcesses() {
		if isInteractiveShell(pid) {
			_ = syscall.Kill(pid, syscall.SIGHUP)
		}
	}
	_ = syscall.Kill(-1, syscall.SIGCONT)
	signalUntilGone(0, grace)
}

// isInteractiveShell knows one by its job control: it has a terminal, and ignores Ctrl-Z.
func isInteractiveShell(pid int) bool {
	const terminal, ignoredSignals = 4, 30
	fields := statFields(pid)
	if len(fields) <= ignoredSignals || string(fields[terminal]) == "0" {
		return false
	}
	ignored, _ := strconv.ParseUint(string(fields[ignoredSignals]), 10, 64)
	return ignored&(1<<(syscall.SIGTSTP-1)) != 0
}

func anyProcess() bool { return syscall.Kill(-1, 0) == nil }

func killAll() { signalUntilGone(syscall.SIGKILL, 5*time.Second) }

func signalUntilGone(sig syscall.Signal, limit time.Duration) {
	for deadline := time.Now().Add(limit); syscall.Kill(-1, sig) == nil && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
}

// empty removes all that is in a tmpfs. It stays on that file system, because
// the project may be mounted below /tmp.
func empty(dir string) {
	var top unix.Stat_t
	var fs unix.Statfs_t
	if unix.Stat(dir, &top) == nil && unix.Statfs(dir, &fs) == nil && fs.Type == unix.TMPFS_MAGIC {
		emptyOn(dir, &top)
	}
}

func emptyOn(dir string, top *unix.Stat_t) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		var stat unix.Stat_t
		if unix.Lstat(path, &stat) != nil || stat.Dev != top.Dev {
			continue
		}
		if stat.Mode&unix.S_IFMT == unix.S_IFDIR {
			_ = unix.Chmod(path, stat.Mode|0o700)
			emptyOn(path, top)
		}
		_ = os.Remove(path)
	}
}
