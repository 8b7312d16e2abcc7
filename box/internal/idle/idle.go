//go:build linux

// Package idle shrinks a helper process of box while it has nothing to do.
package idle

import (
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	period = 2 * time.Second
	// A process is idle if it has used less CPU time than this in a period.
	rest = 10 * time.Millisecond
	// regrown is how many page faults show that it has grown again. It is more than idling alone brings back.
	regrown = 128
)

// Shrink gives memory back whenever the process has come to rest. It never returns.
func Shrink() {
	var shrunk unix.Rusage
	last := usage()
	for range time.Tick(period) {
		now := usage()
		if cpuTime(now)-cpuTime(last) < rest && now.Minflt-shrunk.Minflt >= regrown {
			debug.FreeOSMemory()
			unmapProgram()
			now = usage()
			shrunk = now
		}
		last = now
	}
}

func usage() (used unix.Rusage) {
	_ = unix.Getrusage(unix.RUSAGE_SELF, &used)
	return used
}

func cpuTime(used unix.Rusage) time.Duration {
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}

// unmapProgram lets go of the program's own pages, most of which only its start has touched.
// They stay in the page cache until the kernel needs the room, and come back when they are used.
func unmapProgram() {
	smaps, _ := os.ReadFile("/proc/self/smaps")
	for _, r := range cleanRanges(string(smaps)) {
		_, _, _ = unix.Syscall(unix.SYS_MADVISE, r.start, r.end-r.start, unix.MADV_DONTNEED)
	}
}

type addressRange struct{ start, end uintptr }

// cleanRanges returns the read-only mappings of files, except those that the loader has written to.
func cleanRanges(smaps string) (clean []addressRange) {
	var current addressRange
	var readOnlyFile bool
	for line := range strings.Lines(smaps) {
		switch fields := strings.Fields(line); {
		case len(fields) >= 5 && !strings.HasSuffix(fields[0], ":"):
			_, err := fmt.Sscanf(fields[0], "%x-%x", &current.start, &current.end)
			readOnlyFile = err == nil && (fields[1] == "r--p" || fields[1] == "r-xp") && fields[4] != "0"
		case readOnlyFile && len(fields) == 3 && fields[1] != "0" && (fields[0] == "Anonymous:" || fields[0] == "Swap:"):
			readOnlyFile = false
		case readOnlyFile && strings.HasPrefix(line, "VmFlags:"):
			clean = append(clean, current)
		}
	}
	return clean
}
