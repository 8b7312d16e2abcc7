//go:build linux

package main

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
)

// maxInitBytes bounds what packages allocate before main. Every command pays for that, and so do each box's guest
// and proxy. To make room, build a table or a regexp on first use, or do without the import.
const maxInitBytes = 1200 << 10

func TestStartAllocatesLittle(t *testing.T) {
	cmd := exec.CommandContext(t.Context(), "/proc/self/exe", "-test.run=^$")
	cmd.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, trace)
	}
	total, large := 0, ""
	for _, m := range regexp.MustCompile(`(?m)^init .* (\d+) bytes.*\n`).FindAllStringSubmatch(string(trace), -1) {
		size, _ := strconv.Atoi(m[1])
		if total += size; size > 10<<10 {
			large += m[0]
		}
	}
	if total == 0 || total > maxInitBytes {
		t.Errorf("packages allocate %d bytes before main, and may allocate %d. The largest:\n%s", total, maxInitBytes, large)
	}
}
