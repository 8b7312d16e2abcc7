//go:build linux

package guest

import (
	"slices"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/unix"
)

type cgroupFiles map[string]string

func (files cgroupFiles) writeTo(cgroup fstest.MapFS) fstest.MapFS {
	for name, text := range files {
		cgroup[name] = &fstest.MapFile{Data: []byte(text + "\n")}
	}
	return cgroup
}

var (
	someLimits = Limits{Memory: 8192, Pids: 64, CPUs: 1.5}
	cgroupV2   = cgroupFiles{
		"memory.max": "8192", "pids.max": "64", "cpu.max": "150000 100000",
		"memory.events": "oom 5\noom_kill 1\noom_group_kill 0", "pids.events": "max 1",
	}
	cgroupV1 = cgroupFiles{
		"memory/memory.limit_in_bytes": "8192", "pids/pids.max": "64", "cpu/cpu.cfs_quota_us": "150000",
		"memory/memory.oom_control": "oom_kill_disable 0\noom_kill 1", "pids/pids.events": "max 1",
	}
)

func TestLimiter(t *testing.T) {
	all := Enforcement{Memory: true, Pids: true, CPUs: true}
	both := []rlimit{{unix.RLIMIT_DATA, 8192}, {unix.RLIMIT_NPROC, 64}}
	for _, tt := range []struct {
		name     string
		files    cgroupFiles
		enforced Enforcement
		rlimits  []rlimit
	}{
		{"v2", cgroupV2, all, nil},
		{"v1", cgroupV1, all, nil},
		{"no cgroup", nil, Enforcement{}, both},
		{"v2 unlimited", cgroupFiles{"memory.max": "max", "pids.max": "max", "cpu.max": "max 100000"}, Enforcement{}, both},
		{"v1 unlimited", cgroupFiles{"memory/memory.limit_in_bytes": "9223372036854771712", "pids/pids.max": "max", "cpu/cpu.cfs_quota_us": "-1"}, Enforcement{}, both},
		{"one tighter, one looser", cgroupFiles{"memory.max": "4096", "pids.max": "65"}, Enforcement{Memory: true}, both[1:]},
	} {
		l := newLimiter(tt.files.writeTo(fstest.MapFS{}), someLimits)
		if l.enforced != tt.enforced || !slices.Equal(l.rlimits, tt.rlimits) {
			t.Errorf("%s: got %+v %v, want %+v %v", tt.name, l.enforced, l.rlimits, tt.enforced, tt.rlimits)
		}
	}
	if !newLimiter(fstest.MapFS{}, Limits{Memory: 1, Pids: 1}).enforced.CPUs {
		t.Error("a CPU limit that nobody asked for is reported as missing")
	}
}

func TestWatch(t *testing.T) {
	for _, tt := range []struct {
		before, after cgroupFiles
		stderr        string
		want          Cause
	}{
		{cgroupV2, nil, "", ""},
		{cgroupV2, nil, "MemoryError, Cannot fork", ""},
		{cgroupV2, cgroupFiles{"memory.events": "oom 6\noom_kill 1"}, "", ""},
		{cgroupV2, cgroupFiles{"memory.events": "oom 6\noom_kill 2"}, "", CauseMemory},
		{cgroupV2, cgroupFiles{"pids.events": "max 2"}, "", CausePids},
		{cgroupV1, cgroupFiles{"memory/memory.oom_control": "oom_kill_disable 0\noom_kill 2"}, "", CauseMemory},
		{cgroupV1, cgroupFiles{"pids/pids.events": "max 2"}, "", CausePids},
		{nil, nil, "MemoryError", CauseMemoryLikely},
		{nil, nil, "sh: 1: Cannot fork", CausePidsLikely},
		{nil, cgroupFiles{"memory.events": "oom_kill 2"}, "no such file", ""},
	} {
		cgroup := tt.before.writeTo(fstest.MapFS{})
		w := newLimiter(cgroup, someLimits).watch(0)
		tt.after.writeTo(cgroup)
		_, _ = w.Write([]byte(tt.stderr))
		if got := w.cause(1); got != tt.want {
			t.Errorf("after %q and %q: cause %q, want %q", tt.after, tt.stderr, got, tt.want)
		}
	}
}
