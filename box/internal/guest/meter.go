//go:build linux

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

// Usage is what a command and all that it started used.
type Usage struct {
	CPU time.Duration
	// PeakMemory is the most that was resident at once, in bytes.
	PeakMemory int64
}

// A meter samples /proc, which works with or without a cgroup. It counts every
// process that is not known to be another command's, and so misses no orphan.
type meter struct {
	// foreign holds the ids of those others, and of their sessions.
	foreign map[int]bool
	// tops holds the time of each process that the guest will reap, children included.
	tops map[int]time.Duration
	used Usage
	// helper is the session's leader, if that is not the command.
	helper int
}

// newMeter is called before the command starts.
func newMeter() *meter {
	m := &meter{foreign: map[int]bool{}, tops: map[int]time.Duration{}}
	for _, pid := range otherProcesses() {
		_, session := lineage(pid)
		m.foreign[pid], m.foreign[session] = true, true
	}
	return m
}

// follow samples until the command has ended. If the CPU time passes a limit
// that is not zero, it kills all that it counted.
func (m *meter) follow(j job, commands func() []int, limit time.Duration) (_ ending, exceeded bool) {
	if j.leader != j.pid {
		m.helper = j.leader
	}
	ticker := time.NewTicker(meterInterval)
	defer ticker.Stop()
	for {
		select {
		case end := <-j.exited:
			m.tops[j.pid] = end.cpu
			m.sample()
			m.used.PeakMemory = max(m.used.PeakMemory, end.peakMemory)
			return end, exceeded
		case <-ticker.C:
		}
		for _, pid := range commands() {
			m.foreign[pid] = pid != j.pid && pid != j.leader
		}
		if counted := m.sample(); limit > 0 && m.used.CPU > limit {
			exceeded = true
			for _, pid := range counted {
				killTree(pid)
			}
		}
	}
}

// sample reads parents before their children, so a process that is reaped
// meanwhile is missed for once rather than counted twice. It returns the tops that live.
func (m *meter) sample() (tops []int) {
	const parentField, sessionField, utimeField, cstimeField, rssField = 1, 3, 11, 14, 21
	var now Usage
	for _, pid := range otherProcesses() {
		fields := statFields(pid)
		if len(fields) <= rssField || pid == m.helper {
			continue
		}
		number := func(field int) int {
			n, _ := strconv.Atoi(string(fields[field]))
			return n
		}
		if m.foreign[pid] || m.foreign[number(parentField)] || m.foreign[number(sessionField)] {
			m.foreign[pid] = true
			continue
		}
		var cpu time.Duration
		for field := utimeField; field <= cstimeField; field++ {
			cpu += time.Duration(number(field)) * clockTick
		}
		if number(parentField) == os.Getpid() {
			m.tops[pid], tops = cpu, append(tops, pid)
		} else {
			now.CPU += cpu
		}
		now.PeakMemory += int64(number(rssField)) * int64(os.Getpagesize())
	}
	for _, cpu := range m.tops {
		now.CPU += cpu
	}
	m.used = Usage{max(m.used.CPU, now.CPU), max(m.used.PeakMemory, now.PeakMemory)}
	return tops
}

// ownPeak is what a child seems to have used just by having been the guest for a moment.
func ownPeak() int64 {
	var self syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &self)
	return self.Maxrss << 10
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
