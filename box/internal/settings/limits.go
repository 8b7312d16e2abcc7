//go:build linux

package settings

import (
	"runtime"
	"strconv"

	"box/worktree/hint"
)

const (
	// Below these limits, the box's own PID 1 has no room to run.
	minMemory Size = 32 << 20
	minPids        = 16

	maxPids = 1 << 22 // the kernel's own limit
	minCPUs = 0.01
)

func checkMemory(n Size) error {
	if n < minMemory {
		return hint.Errorf("give at least "+minMemory.String()+", with a unit, as in 512m or 16g", "a memory limit of %s is too small", n)
	}
	return nil
}

func parsePids(value string) (int64, error) {
	n, err := strconv.ParseInt(value, 10, 64)
	if err != nil || n == 0 {
		return 0, hint.Errorf("give a whole number of 16 or more", "not a number of processes")
	}
	return n, nil
}

func checkPids(n int64) error {
	if n < minPids || n > maxPids {
		return hint.Errorf("give a number from 16 to 4194304; threads count too", "invalid process limit %d", n)
	}
	return nil
}

func parseCPUs(value string) (float64, error) {
	n, err := strconv.ParseFloat(value, 64)
	if err != nil || n == 0 {
		return 0, hint.Errorf("give a number above zero, as in 0.5 or 2", "not a number of CPUs")
	}
	return n, nil
}

func checkCPUs(n float64) error {
	if minCPUs <= n && n <= float64(runtime.NumCPU()) { // false for NaN
		return nil
	}
	return hint.Errorf("give a number from 0.01 up to the machine's count, as in 0.5", "invalid CPU limit %v: this machine has %d", n, runtime.NumCPU())
}
