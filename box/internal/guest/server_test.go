//go:build linux

package guest

import (
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestServeRefusesToRunAsAnOrdinaryProcess(t *testing.T) {
	if os.Getpid() == 1 {
		t.Skip("the test itself is PID 1")
	}
	if err := Serve(t.Context(), nil, Config{}); err == nil || !strings.Contains(err.Error(), "only as PID 1") {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheClientsKeyIsAccepted(t *testing.T) {
	g := startGuest(t)
	if _, err := g.dial(Keys{Host: fakeKeys.Host, Client: Key{3}}, false); err == nil || !strings.Contains(err.Error(), "unable to authenticate") {
		t.Errorf("another key gave %v", err)
	}
	c := g.connect(false)
	if want := (Enforcement{CPUs: true}); c.Enforced != want {
		t.Errorf("without a cgroup the guest reports %+v, want %+v", c.Enforced, want)
	}
	if _, err := c.ask("tcpip-forward", nil); err == nil {
		t.Error("an unknown request was granted")
	}
	if _, _, err := c.conn.OpenChannel("x11", nil); err == nil {
		t.Error("an unknown channel was opened")
	}
	if img := c.Image("No/Where"); img.HasZone {
		t.Errorf("the image has a made-up time zone: %+v", img)
	}
}

func TestBoxIsEmptiedOnlyWhenNobodyNeedsIt(t *testing.T) {
	g := startGuest(t)
	litter := func(c *Client) {
		g.run(c, g.sh(`mkdir $SCRATCH/a; touch $SCRATCH/a/b; chmod 0 $SCRATCH/a; sleep 999 >/dev/null 2>&1 & echo $! >pid`))
	}
	expect := func(when string, c *Client, want string) {
		t.Helper()
		if _, got := g.run(c, g.sh(`ls $SCRATCH; kill -0 $(cat pid) 2>/dev/null && echo running`)); got != want {
			t.Errorf("%s the box has %q, want %q", when, got, want)
		}
	}
	first, second := g.connect(false), g.connect(false)
	litter(first)
	if first.Leave() {
		t.Error("the box is quiet while a process runs")
	}
	expect("while another client stays", second, "a\nrunning\n")
	if !second.Leave() {
		t.Error("the box is not quiet after its last client")
	}

	keeper := g.connect(false)
	expect("after the last client", keeper, "")
	litter(keeper)
	must(t, keeper.Keep())
	keeper.Leave()
	expect("when it is kept", g.connect(false), "a\nrunning\n")
	expect("for a fresh client", g.connect(true), "")
}

func TestCommandsCannotEndTheGuest(t *testing.T) {
	g := startGuest(t)
	c := g.connect(false)
	g.run(c, g.sh("for signal in HUP INT QUIT ABRT PIPE KILL; do kill -$signal 1; done"))
	if _, got := g.run(c, g.sh("echo alive")); got != "alive\n" {
		t.Errorf("got %q", got)
	}
}

func TestStopEndsCommandsAndSaysWhy(t *testing.T) {
	g := startGuest(t)
	c := g.connect(false)
	wait := g.begin(t.Context(), c, g.sh("echo; exec sleep 999"))
	if complaint, err := g.stop(); err != nil {
		t.Errorf("the guest ended with %v: %s", err, complaint)
	}
	if got, want := wait(), (Exit{Status: 128 + int(syscall.SIGTERM), Cause: CauseStopped}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	c.Wait()
}

func TestStopFailsIfAMountPointBecameALink(t *testing.T) {
	g := startGuest(t)
	g.run(g.connect(false), g.sh("ln -s elsewhere mount"))
	if complaint, err := g.stop(); err == nil || !strings.Contains(complaint, "a symlink on the way to "+g.dir+"/mount") {
		t.Errorf("the guest ended with %v: %s", err, complaint)
	}
}
