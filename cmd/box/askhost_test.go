//go:build linux

package main

import (
	"testing"

	"box/box"
)

func TestParseHostAnswer(t *testing.T) {
	for line, want := range map[string]box.HostAnswer{
		"": box.RefuseOnce, "n": box.RefuseOnce, " O ": box.AllowOnce, "b": box.AllowForBox,
		"this project": box.AllowForProject, "never": box.RefuseAlways,
	} {
		if got, known := parseHostAnswer(line, true); got != want || !known {
			t.Errorf("parseHostAnswer(%q) = %v, %v; want %v", line, got, known, want)
		}
	}
	for _, line := range []string{"y", "pwd", "box ls", "ne", "b"} {
		if got, known := parseHostAnswer(line, false); known {
			t.Errorf("with no box, parseHostAnswer(%q) = %v", line, got)
		}
	}
}

func TestUndoCommand(t *testing.T) {
	for host, want := range map[string]string{
		"example.com":        "box allow --project example.com",
		"intranet":           "box allow --project https://intranet",
		"[2001:db8::1]:8080": "box allow --project '[2001:db8::1]:8080'",
	} {
		if got := undoCommand(box.HostQuestion{Host: host}, box.RefuseAlways); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
