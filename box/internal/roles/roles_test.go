//go:build linux

package roles

import (
	"fmt"
	"net"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/pkg/sftp"

	"box/box/internal/boxtest"
	"box/box/internal/disk"
	"box/box/internal/guest"
	"box/box/internal/link"
	"box/worktree/safefile"
)

func TestFind(t *testing.T) {
	for line, want := range map[string]string{
		"box": "never", "box run": "never", "box run __box-guest": "never", "box __box-other": "never",
		"box __box-guest": "as PID 1", "box __box-proxy": "as PID 1", "box __box-sources": "as PID 1", "box __box-guest more": "never",
		"box __box-sftp": "always", "box __box-check": "always", "box __box-check more": "never",
		"box __box-filter a b": "always", "box __box-janitor podman id": "always", "box __box-janitor podman": "never",
	} {
		args := strings.Fields(line)
		if first, other := find(args, 1) != nil, find(args, 2) != nil; first != (want != "never") || other != (want == "always") {
			t.Errorf("%s: a role as PID 1: %v, and otherwise: %v; want %s", line, first, other, want)
		}
	}
	Play() // the test is in no role, so this must return
}

func TestRolesGetTheirArguments(t *testing.T) {
	boxtest.NewHost(t)
	for line, want := range map[string]string{
		"box __box-probe": "<nil>", "box __box-janitor other id": `unknown engine "other"`, "box __box-filter -other": "not defined: -other",
	} {
		if err := find(strings.Fields(line), 1)(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", line, err, want)
		}
	}
}

func TestGuestChecksItsMountsBeforeItServes(t *testing.T) {
	if os.Getpid() == 1 {
		t.Skip("the guest would serve, and then signal every process")
	}
	t.Chdir(t.TempDir()) // the link's path must be short
	anchor, err := guest.NewAnchor(".", ".")
	boxtest.Must(t, err)
	run := func(a guest.Anchor) string {
		boxtest.Must(t, disk.WriteJSON("config", guest.Config{Ports: []uint16{0}, Anchors: []guest.Anchor{a}}, safefile.Replace))
		return fmt.Sprint(runGuest(t.Context(), "config", "link"))
	}
	if got := run(guest.Anchor{Target: ".", Inode: anchor.Inode + 1}); !strings.Contains(got, "not mounted where it should be") {
		t.Errorf("with a moved mount: %s", got)
	}

	forHost, err := disk.Listen("host")
	boxtest.Must(t, err)
	defer forHost.Close()
	var proxy sync.WaitGroup
	defer proxy.Wait()
	proxy.Go(func() {
		if l, listeners, err := link.Accept(t.Context(), "link", forHost, 1); err != nil {
			t.Error(err)
		} else {
			_, _ = l.Close(), listeners[0].Close()
		}
	})
	if got := run(anchor); !strings.Contains(got, "only as PID 1") {
		t.Errorf("with its mounts in place: %s", got)
	}
}

func TestFileServerStartsInTheHome(t *testing.T) {
	h, project := boxtest.NewHost(t)
	t.Chdir(project)
	ours, theirs := net.Pipe()
	done := make(chan error, 1)
	go func() {
		defer theirs.Close()
		done <- serveFiles(theirs, theirs)
	}()
	client, err := sftp.NewClientPipe(ours, ours)
	boxtest.Must(t, err)
	boxtest.Must(t, client.Mkdir("made"))
	_ = client.Close()
	if err := <-done; err != nil || !disk.Exists(h.Home+"/made") {
		t.Errorf("the server ended with %v; the folder is in the home: %v", err, disk.Exists(h.Home+"/made"))
	}
}
