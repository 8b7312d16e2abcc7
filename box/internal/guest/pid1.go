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

// spareThreads is enough threads for the guest's concurrent system calls.
const spareThreads = 6

// protectSelf keeps the box's processes, which run as the same user, from killing or controlling
// the guest.
func protectSelf() error {
	// Catch and drop these signals. Commands would inherit an ignored signal as ignored.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGABRT, syscall.SIGPIPE)

	// The Go runtime crashes if it can't start a thread, as after a fork bomb. It keeps idle
	// threads, so start spare ones now.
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
	// Interactive shells ignore SIGTERM, so send them SIGHUP. It could kill other programs in
	// mid-cleanup.
	for _, pid := range otherProcesses() {
		if isInteractiveShell(pid) {
			_ = syscall.Kill(pid, syscall.SIGHUP)
		}
	}
	_ = syscall.Kill(-1, syscall.SIGCONT)
	signalUntilGone(0, grace)
}

// isInteractiveShell recognises a shell by its job control: it has a terminal, and ignores Ctrl-Z.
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

// empty removes everything in a tmpfs. It doesn't cross mounts, because the project may be mounted
// below /tmp.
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
