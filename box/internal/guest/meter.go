package guest

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
	"time"
)

const (
	meterInterval = 50 * time.Millisecond
	clockTick     = 10 * time.Millisecond // USER_HZ, on every system that Go supports
)

// Usage is what all of a box's processes used while a command ran. Counting
// only its descendants would miss any that it orphans.
type Usage struct {
	CPU time.Duration
	// PeakMemory is the most that was resident at once, in bytes.
	PeakMemory int64
}

// A meter samples /proc, which works with or without a cgroup.
type meter struct {
	stop chan struct{}
	done chan Usage
}

// startMeter calls exceeded if limit is not zero and the CPU time passes it.
func startMeter(limit time.Duration, exceeded func()) *meter {
	m := &meter{stop: make(chan struct{}), done: make(chan Usage)}
	before, _ := sample()
	go func() {
		var used Usage
		ticker := time.NewTicker(meterInterval)
		defer ticker.Stop()
		for stopped := false; !stopped; {
			select {
			case <-ticker.C:
			case <-m.stop:
				stopped = true
			}
			cpu, memory := sample()
			used = Usage{max(used.CPU, cpu-before), max(used.PeakMemory, memory)}
			if limit > 0 && used.CPU > limit && !stopped {
				exceeded()
			}
		}
		m.done <- used
	}()
	return m
}

func (m *meter) finish() Usage {
	if m == nil {
		return Usage{}
	}
	close(m.stop)
	return <-m.done
}

// sample reads parents before their children, so a process that is reaped
// meanwhile is missed for once rather than counted twice.
func sample() (cpu time.Duration, memory int64) {
	var reaped syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_CHILDREN, &reaped)
	cpu = time.Duration(reaped.Utime.Nano() + reaped.Stime.Nano())
	for _, pid := range otherProcesses() {
		const utime, cstime, rss = 11, 14, 21
		fields := statFields(pid)
		if len(fields) <= rss {
			continue
		}
		for _, field := range fields[utime : cstime+1] {
			ticks, _ := strconv.ParseInt(string(field), 10, 64)
			cpu += time.Duration(ticks) * clockTick
		}
		pages, _ := strconv.ParseInt(string(fields[rss]), 10, 64)
		memory += pages * int64(os.Getpagesize())
	}
	return cpu, memory
}

// otherProcesses lists all but the guest, oldest first unless the ids have wrapped.
func otherProcesses() (pids []int) {
	proc, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(-1)
	for _, name := range names {
		if pid, err := strconv.Atoi(name); err == nil && pid != os.Getpid() {
			pids = append(pids, pid)
		}
	}
	return pids
}

// statFields returns what follows the name in proc_pid_stat(5), from the state on.
func statFields(pid int) [][]byte {
	stat, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	return bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
}
