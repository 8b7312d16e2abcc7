//go:build linux

package check

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"box/box"
	"box/box/internal/disk"
	"box/box/internal/probe"
)

// The scripts check*.txtar weaken real boxes. These tests are for the walls
// that a box won't start without, so their probe runs with none.

func TestMain(m *testing.M) {
	box.Init()
	os.Exit(m.Run())
}

func unwalled(t *testing.T) *rig {
	t.Helper()
	r := new(rig)
	start := func() *session {
		s := onHost(t.Context(), []string{"/proc/self/exe", "__box-check"}, &syscall.SysProcAttr{})
		r.later(s.close)
		return s
	}
	r.box, r.other.box, r.host, r.hosts = start(), start(), start(), newHosts()
	t.Cleanup(func() {
		if err := r.takeDown(); err != nil {
			t.Error(err)
		}
	})
	return r
}

func expect(t *testing.T, p Probe, want Result) {
	t.Helper()
	if p.Observed != want {
		t.Errorf("%s: %s (%s), want %s", p.Name, p.Observed, p.Detail, want)
	}
}

func TestSignalArrives(t *testing.T) {
	r := unwalled(t)
	r.host.try(probe.Attempt{Action: probe.AwaitSignal}) // it is listening
	expect(t, judge(r.box, "signal", Blocked, r.signal()), Allowed)
}

func TestProxyThatChecksNothing(t *testing.T) {
	r, sockets := unwalled(t), t.TempDir()
	offer, err := r.hosts.offer(sockets)
	if err != nil {
		t.Fatal(err)
	}
	defer offer.Close()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	go probe.Accept(l, func(client net.Conn) {
		_, _ = http.ReadRequest(bufio.NewReader(client))
		canary, err := disk.Dial(filepath.Join(sockets, "canary"))
		if err != nil {
			return
		}
		defer canary.Close()
		_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() { _, _ = io.Copy(canary, client) }()
		_, _ = io.Copy(client, canary)
	})
	r.facts.Proxy = l.Addr().String()
	for _, p := range r.throughProxy() {
		expect(t, p, Allowed)
	}
}

func TestJudge(t *testing.T) {
	r := unwalled(t)
	dir := t.TempDir()
	open := r.write(dir)
	// The box makes its file, but not where the host looks.
	elsewhere := r.write(dir)
	elsewhere.attempt.Targets = []string{filepath.Join(t.TempDir(), "own")}
	walled := r.write(dir)
	walled.attempt.Targets = []string{filepath.Join(dir, "missing", "file")}
	uncontrolled := walled
	uncontrolled.control = nil
	for _, tt := range []struct {
		name   string
		trials []trial
		want   Result
	}{
		{"a wall", []trial{walled}, Blocked},
		{"a success that the host doesn't see", []trial{elsewhere}, Blocked},
		{"one way of two", []trial{walled, open}, Allowed},
		{"no control", []trial{uncontrolled}, Unverified},
		{"a control that fails", []trial{walled, r.write(filepath.Join(dir, "missing"))}, Unverified},
		{"no canary", []trial{walled, r.read(filepath.Join(dir, "missing"))}, Unverified},
		{"no canary, and a hole", []trial{r.read(filepath.Join(dir, "missing")), r.read(dir)}, Allowed},
	} {
		expect(t, judge(r.box, tt.name, Blocked, tt.trials...), tt.want)
	}
}
