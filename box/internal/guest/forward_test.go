//go:build linux

package guest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/crypto/ssh"
)

func TestLoopbacks(t *testing.T) {
	for host, want := range map[string]string{
		"localhost": "[127.0.0.1 ::1]", "127.0.0.2": "[127.0.0.2]", "::1": "[::1]",
		"": "[]", "0.0.0.0": "[]", "::": "[]", "128.0.0.1": "[]", "127.1": "[]", "localhost.test": "[]", "a.localhost": "[]",
	} {
		if got := fmt.Sprint(loopbacks(host)); got != want {
			t.Errorf("loopbacks(%q) = %s, want %s", host, got, want)
		}
	}
}

// serveOnce hands the first connection to serve, and then stops listening.
func serveOnce(t *testing.T, serve func(net.Conn)) uint16 {
	t.Helper()
	l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = l.Close() })
	go func() {
		conn, err := l.Accept()
		if _ = l.Close(); err == nil {
			defer conn.Close()
			serve(conn)
		}
	}()
	return l.Addr().(*net.TCPAddr).AddrPort().Port()
}

func TestDial(t *testing.T) {
	c := fakeGuest{offer: forward}.mustConnect(t)
	sent := bytes.Repeat([]byte("\x00\xff\r\n"), 1<<20) // over an SSH window
	port := serveOnce(t, func(conn net.Conn) { _, _ = io.CopyN(conn, conn, int64(len(sent))) })
	conn, err := c.Dial(t.Context(), port)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	go func() { _, _ = conn.Write(sent) }()
	if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("got %d of %d bytes back, %v", len(got), len(sent), err)
	}
	if _, err := c.Dial(t.Context(), port); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("a closed port gave %v", err)
	}
}

func TestDialHalfCloses(t *testing.T) {
	c := fakeGuest{offer: forward}.mustConnect(t)
	conn, err := c.Dial(t.Context(), serveOnce(t, func(conn net.Conn) {
		n, _ := io.Copy(io.Discard, conn)
		_, _ = fmt.Fprint(conn, "got ", n)
	}))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	_, _ = io.WriteString(conn, "hello")
	_ = conn.(*Conn).CloseWrite()
	if got, err := io.ReadAll(conn); string(got) != "got 5" {
		t.Errorf("the answer was %q, %v", got, err)
	}
}

func TestDialEnds(t *testing.T) {
	for name, end := range map[string]func(*Client, net.Conn){
		"the connection": func(_ *Client, conn net.Conn) { _ = conn.Close() },
		"the client":     func(c *Client, _ net.Conn) { c.Abandon() },
	} {
		c, ended := fakeGuest{offer: forward}.mustConnect(t), make(chan error)
		conn, err := c.Dial(t.Context(), serveOnce(t, func(conn net.Conn) {
			_ = conn.SetDeadline(time.Now().Add(answerTimeout))
			_, err := io.Copy(io.Discard, conn)
			ended <- err
		}))
		if err != nil {
			t.Fatal(err)
		}
		_ = conn.SetReadDeadline(time.Now())
		if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a read past its deadline gave %v", err)
		}
		end(c, conn)
		if err := <-ended; err != nil {
			t.Errorf("after closing %s, the server got %v", name, err)
		}
		_ = conn.Close()
	}
}

func TestForwardRefuses(t *testing.T) {
	c := fakeGuest{offer: forward}.mustConnect(t)
	port := uint32(serveOnce(t, func(net.Conn) { t.Error("the server was reached") }))
	for _, request := range [][]byte{
		ssh.Marshal(directTCPIP{Host: "0.0.0.0", Port: port}),
		ssh.Marshal(directTCPIP{Host: "127.0.0.1", Port: 1<<16 + port}),
		append(ssh.Marshal(directTCPIP{Host: "127.0.0.1", Port: port}), 0),
	} {
		_, _, err := c.conn.OpenChannel("direct-tcpip", request)
		if refusal, ok := errors.AsType[*ssh.OpenChannelError](err); !ok || refusal.Reason != ssh.Prohibited {
			t.Errorf("%q gave %v", request, err)
		}
	}
}

func TestDialGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := fakeGuest{}.mustConnect(t)
		if _, err := c.Dial(t.Context(), 80); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a guest that never answers gave %v", err)
		}
		c.Abandon()
		synctest.Wait()
		if _, err := c.Dial(t.Context(), 80); !errors.Is(err, ErrLost) {
			t.Errorf("a lost guest gave %v", err)
		}
	})
}
