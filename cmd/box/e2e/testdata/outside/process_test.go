package box_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"box/box"
)

func project() string { return os.Getenv("NAME") }

// settings are what a library must not change.
func settings() string {
	dir, _ := os.Getwd()
	status, _ := os.ReadFile("/proc/self/status")
	return fmt.Sprint(dir, os.Environ(), regexp.MustCompile(`(?m)^(Umask|SigIgn|SigCgt):.*`).FindAllString(string(status), -1))
}

// holdings are what a library must give back.
type holdings struct {
	goroutines      int
	files, children []string
}

func held() holdings {
	h := holdings{goroutines: runtime.NumGoroutine()}
	fds, _ := filepath.Glob("/proc/self/fd/*")
	for _, fd := range fds {
		if target, err := os.Readlink(fd); err == nil {
			h.files = append(h.files, target)
		}
	}
	stats, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range stats {
		stat, _ := os.ReadFile(file)
		name, rest, _ := strings.Cut(string(stat), ") ")
		if fields := strings.Fields(rest); len(fields) > 1 && fields[1] == fmt.Sprint(os.Getpid()) {
			h.children = append(h.children, name+") "+fields[0])
		}
	}
	return h
}

// TestProcess must run alone, so that it sees the process before any box.
func TestProcess(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1)) // finalizers would close what was leaked
	settingsBefore, before := settings(), held()

	name := visit(t, box.Options{New: true}, "true")
	for range 8 {
		visit(t, box.Options{Name: name}, "true")
	}
	_, err := box.Diff(t.Context(), name, box.Reporter{})
	check(t, err)
	check(t, box.Remove(t.Context(), name, false, box.Reporter{}))
	if _, err := box.Open(t.Context(), box.Options{New: true, From: "no-such-commit"}); err == nil {
		t.Error("opened a box at no commit")
	}

	if now := settings(); now != settingsBefore {
		t.Errorf("the process had\n%s\nand has\n%s", settingsBefore, now)
	}
	for deadline := time.Now().Add(20 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		now := held()
		if now.goroutines <= before.goroutines && len(now.files) <= len(before.files) && len(now.children) == 0 {
			return
		} else if time.Now().After(deadline) {
			_ = pprof.Lookup("goroutine").WriteTo(t.Output(), 1)
			t.Fatalf("the process held %+v\nand holds %+v", before, now)
		}
	}
}

// TestKeep leaves the project's box running, with a note for the box command.
func TestKeep(t *testing.T) {
	b := open(t, box.Options{})
	output(t, b, shell("echo program >>/tmp/notes"))
	check(t, b.Keep(t.Context()))
}
