//go:build linux

package guest

import (
	"bytes"
	"context"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

func TestWhatCountsAsAServer(t *testing.T) {
	for name, tt := range map[string]struct {
		at   func(elapsed time.Duration) activity
		want time.Duration
	}{
		"asleep":         {func(time.Duration) activity { return activity{} }, idleTime},
		"ticking":        {func(d time.Duration) activity { return activity{cpu: d / 200} }, idleTime},
		"listening":      {func(time.Duration) activity { return activity{listens: true, downloading: true} }, readyTime},
		"compiles first": {func(d time.Duration) activity { return activity{cpu: min(d, 8*time.Second), listens: true} }, 8*time.Second + readyTime},
		"downloading":    {func(d time.Duration) activity { return activity{downloading: d <= 10*time.Second} }, 10*time.Second + idleTime},
		"always busy":    {func(d time.Duration) activity { return activity{cpu: d / 10} }, MaxWait},
	} {
		var w idleWatch
		var elapsed time.Duration
		for start := time.Now(); !w.isServer(start.Add(elapsed), tt.at(elapsed)); {
			elapsed += idleInterval
		}
		if elapsed != tt.want {
			t.Errorf("%s: a server after %s, want %s", name, elapsed, tt.want)
		}
	}
}

func TestCommandInTheBackground(t *testing.T) {
	if _, err := exec.LookPath("/usr/bin/python3"); err != nil {
		t.Skip("needs python3, for a server")
	}
	g := startGuest(t)
	job := func(script string) Command {
		cmd := g.sh(script)
		cmd.Log = g.dir + "/logs/a.log"
		return cmd
	}
	first, second := g.connect(false), g.connect(false)
	if exit, got := g.run(first, job("echo short; exit 3")); exit != (Exit{Status: 3}) || got != "short\n" {
		t.Errorf("a short command gave %+v and %q", exit, got)
	}

	// It outlives its client, and its client's deadline.
	server := job(`mkfifo end; exec python3 -uc 'import socket; s = socket.create_server(("127.0.0.1", 0)); print("up"); open("end").read(); print("down"); exit(4)'`)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	if exit, err := first.Run(ctx, server); err != nil || exit != (Exit{Cause: CauseBackground}) {
		t.Fatalf("a server gave %+v, %v", exit, err)
	}
	cancel()
	first.Leave()
	if exit, got := g.run(second, job("echo twice")); exit != (Exit{}) || got != "" {
		t.Errorf("while it runs, the same command gave %+v and %q", exit, got)
	}

	g.run(second, g.sh(": >end"))
	var failures []Failure
	for deadline := time.Now().Add(time.Minute); len(failures) == 0 && time.Now().Before(deadline); {
		failures = second.Failures()
	}
	if len(failures) != 1 || failures[0] != (Failure{server.Log, 4}) || len(second.Failures()) > 0 {
		t.Errorf("the failures are %v, or they are told twice", failures)
	}
	if log, _ := os.ReadFile(server.Log); string(log) != "up\ndown\n[ended with exit status 4]\n" {
		t.Errorf("the log is %q", log)
	}

	// What a command leaves behind counts as the command, until the box is emptied.
	for _, want := range []string{"again\n", ""} {
		if _, got := g.run(second, job("echo again; sleep 999 >/dev/null 2>&1 &")); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if _, got := g.run(g.connect(true), job("echo fresh")); got != "fresh\n" {
		t.Errorf("in an emptied box it gave %q", got)
	}
}

func TestLogIsBounded(t *testing.T) {
	l := logFile{path: t.TempDir() + "/a.log"}
	l.open()
	defer l.close()
	for range 100 {
		_, _ = l.Write(bytes.Repeat([]byte("x"), 32<<10))
	}
	_, _ = l.Write([]byte("end"))
	if text, _ := os.ReadFile(l.path); len(text) > MaxLogSize || len(text) < MaxLogSize/2 || strings.TrimLeft(string(text), "x") != "end" {
		t.Errorf("the log has %d bytes", len(text))
	}
}
