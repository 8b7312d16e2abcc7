//go:build linux

package report

import (
	"fmt"
	"strings"
	"testing"
)

func TestTailIsBounded(t *testing.T) {
	heard := 0
	log := Tail{OnLine: func(string) { heard++ }}
	for i := range 100 {
		_, _ = fmt.Fprintf(&log, "line %d\r\n", i)
	}
	for range 100 {
		_, _ = fmt.Fprint(&log, strings.Repeat("x", 99))
	}
	lines := log.Lines()
	if len(lines) != tailLines || lines[tailLines-2] != "line 99" || len(lines[tailLines-1]) != tailLineBytes || heard != 101 {
		t.Errorf("heard %d lines and kept %q", heard, lines)
	}
}
