//go:build linux

package guest

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"

	"golang.org/x/crypto/ssh"
)

func newPipe(t *testing.T, blocking bool) (r, w *os.File) {
	t.Helper()
	r, w, err := os.Pipe()
	must(t, err)
	t.Cleanup(func() { closeAll(r, w) })
	if blocking {
		_, _ = r.Fd(), w.Fd()
	}
	return r, w
}

// Commands that share a connection must not get each other's pipes.
func TestPipesCarryEveryByte(t *testing.T) {
	g := startGuest(t)
	c := g.connect(false)
	var all sync.WaitGroup
	for i, size := range []int{0, 1, 70_000, 70_001, 3 * largePipe, 3*largePipe + 1} {
		data, cmd := make([]byte, size), g.sh("exec cat")
		_, _ = rand.Read(data)
		stdin, feed := newPipe(t, i%2 == 0)
		collect, stdout := newPipe(t, i%2 == 0)
		if cmd.Stdin, cmd.Stdout = stdin, stdout; size != 1 {
			cmd.Stderr = io.Discard
		}
		all.Go(func() { _, _ = feed.Write(data); closeAll(feed) })
		all.Go(func() {
			if exit, err := c.Run(t.Context(), cmd); err != nil || exit.Status != 0 {
				t.Errorf("%d bytes: %+v, %v", size, exit, err)
			}
			closeAll(stdout)
		})
		all.Go(func() {
			if got, _ := io.ReadAll(collect); !bytes.Equal(got, data) {
				t.Errorf("%d bytes came back changed, as %d", size, len(got))
			}
		})
	}
	all.Wait()
}

func TestCommandNeverHoldsTheUsersFiles(t *testing.T) {
	g := startGuest(t)
	must(t, os.WriteFile(g.scratch+"/input", []byte("text"), 0o600))
	file, err := os.Open(g.scratch + "/input")
	must(t, err)
	defer file.Close()
	pipe, _ := newPipe(t, true)
	for _, stdin := range []*os.File{file, pipe} {
		info, err := stdin.Stat()
		must(t, err)
		cmd := g.sh("stat -L -c '%F %i' /dev/stdin")
		cmd.Stdin = stdin
		if _, got := g.run(g.connect(false), cmd); !strings.HasPrefix(got, "fifo ") || got == fmt.Sprintln("fifo", info.Sys().(*syscall.Stat_t).Ino) {
			t.Errorf("for %s, the command's stdin is %q", stdin.Name(), got)
		}
	}
}

func TestWrongEndOfAPipeIsEmptyInput(t *testing.T) {
	g := startGuest(t)
	cmd := g.sh("cat; echo end")
	_, cmd.Stdin = newPipe(t, true)
	if _, got := g.run(g.connect(false), cmd); got != "end\n" {
		t.Errorf("got %q", got)
	}
}

func TestClosedPipeEndsTheWriter(t *testing.T) {
	g := startGuest(t)
	r, w := newPipe(t, true)
	go func() { _, _ = io.CopyN(io.Discard, r, 100_000); closeAll(r) }()
	cmd := g.sh("exec yes")
	cmd.Stdout, cmd.Stderr = w, io.Discard
	if exit, err := g.connect(false).Run(t.Context(), cmd); err != nil || exit.Status != 128+int(syscall.SIGPIPE) {
		t.Errorf("got %+v, %v", exit, err)
	}
}

// The engine or a security module may drop the files, and an older guest doesn't know the request.
func TestStreamsWorkWithoutPipes(t *testing.T) {
	g := startGuest(t)
	c, cmd := g.connect(false), g.sh("exec cat")
	if offered := c.offerPipes(Command{Stdin: os.Stdin}, openSession(t, c)); offered.stdin == nil {
		t.Fatal("the guest takes no pipes at all")
	}
	c.raw = newPassingConn(struct{ net.Conn }{c.raw}, false) // no longer a Unix socket
	cmd.Stdin = strings.NewReader("text")
	if _, got := g.run(c, cmd); got != "text" {
		t.Errorf("got %q", got)
	}
	if taken, err := openSession(t, c).SendRequest(requestPipes, true, []byte{1, 1}); taken || err != nil {
		t.Errorf("a request without its files: %v, %v", taken, err)
	}
}

func openSession(t *testing.T, c *Client) ssh.Channel {
	t.Helper()
	channel, requests, err := c.conn.OpenChannel("session", nil)
	must(t, err)
	go ssh.DiscardRequests(requests)
	return channel
}
