//go:build linux

package link

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// setUp returns the path of a link and the host's listener.
func setUp(t *testing.T) (context.Context, string, *net.UnixListener) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	t.Cleanup(cancel)
	t.Chdir(t.TempDir()) // a socket's path must be short
	host, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: "host"})
	must(t, err)
	host.SetUnlinkOnClose(false)
	t.Cleanup(func() { _ = host.Close() })
	return ctx, "link", host
}

func checkAccepts(t *testing.T, l net.Listener) {
	t.Helper()
	client, err := new(net.Dialer).DialContext(t.Context(), l.Addr().Network(), l.Addr().String())
	must(t, err)
	defer client.Close()
	server, err := l.Accept()
	must(t, err)
	must(t, server.Close())

	// Close would not interrupt a listener that the swap left blocking.
	time.AfterFunc(10*time.Millisecond, func() { _ = l.Close() })
	if _, err := l.Accept(); err == nil {
		t.Error("accepted a connection that nobody made")
	}
}

func TestSwap(t *testing.T) {
	ctx, path, host := setUp(t)
	must(t, os.WriteFile(path, nil, 0o600)) // left by an earlier run
	var guest *Link
	var fromHost net.Listener
	offered := make(chan error)
	go func() {
		var err error
		guest, fromHost, err = Offer(ctx, path, []uint16{0, 0})
		offered <- err
	}()
	proxy, listeners, err := Accept(ctx, path, host, 2)
	must(t, err)
	defer proxy.Close()
	must(t, <-offered)
	must(t, host.Close())

	checkAccepts(t, fromHost)
	for _, l := range listeners {
		if !strings.HasPrefix(l.Addr().String(), "127.0.0.1:") {
			t.Fatalf("the proxy would serve %s", l.Addr())
		}
		checkAccepts(t, l)
	}
	if _, err := os.Lstat(path); err == nil {
		t.Error("the link's socket outlived the swap")
	}
	must(t, guest.Close())
	proxy.Wait()
}

func TestAcceptRefuses(t *testing.T) {
	for name, sockets := range map[string]func(tcp, unix, file syscall.Conn) []syscall.Conn{
		"nothing":      func(_, _, _ syscall.Conn) []syscall.Conn { return nil },
		"too many":     func(tcp, _, _ syscall.Conn) []syscall.Conn { return []syscall.Conn{tcp, tcp} },
		"not TCP":      func(_, unix, _ syscall.Conn) []syscall.Conn { return []syscall.Conn{unix} },
		"not a socket": func(_, _, file syscall.Conn) []syscall.Conn { return []syscall.Conn{file} },
	} {
		t.Run(name, func(t *testing.T) {
			ctx, path, host := setUp(t)
			tcp, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
			must(t, err)
			defer tcp.Close()
			file, err := os.Create("file")
			must(t, err)
			defer file.Close()

			accepted := make(chan error)
			go func() {
				_, _, err := Accept(ctx, path, host, 1)
				accepted <- err
			}()
			conn, err := dialWhenReady(ctx, path)
			must(t, err)
			defer conn.Close()
			must(t, send(conn, 0, sockets(tcp, host, file)))
			if err := <-accepted; err == nil || ctx.Err() != nil {
				t.Errorf("Accept = %v, want a prompt error", err)
			}
		})
	}
}

func TestListen(t *testing.T) {
	taken, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	port := taken.Addr().(*net.TCPAddr).AddrPort().Port()
	pair := func() (proxy *Link, guest *net.UnixConn) {
		ctx, path, _ := setUp(t)
		l, err := net.ListenUnix("unix", &net.UnixAddr{Net: "unix", Name: path})
		must(t, err)
		defer l.Close()
		guest, err = dialWhenReady(ctx, path)
		must(t, err)
		conn, err := l.AcceptUnix()
		must(t, err)
		t.Cleanup(func() { _, _ = guest.Close(), conn.Close() })
		return newLink(conn, (*Link).readAnswers), guest
	}

	proxy, wrong := pair()
	go func() {
		_, _ = wrong.Read(make([]byte, 3))
		_ = send(wrong, 0, []syscall.Conn{taken})
	}()
	if l, err := proxy.Listen(port-1, false); err == nil {
		t.Errorf("took a socket on %s, which was not asked for", l.Addr())
	}

	proxy, guest := pair()
	newLink(guest, (*Link).serve)
	if _, err := proxy.Listen(port, false); !errors.Is(err, syscall.EADDRINUSE) {
		t.Errorf("a port in use gave %v", err)
	}
	must(t, taken.Close())
	l, err := proxy.Listen(port, false)
	must(t, err)
	checkAccepts(t, l)

	must(t, guest.Close())
	for range 2 {
		if _, err := proxy.Listen(port, false); err == nil {
			t.Error("got a socket from a guest that is gone")
		}
	}
}

func TestNobodyComes(t *testing.T) {
	ctx, path, host := setUp(t)
	ctx, cancel := context.WithTimeout(ctx, 20*time.Millisecond)
	defer cancel()
	if _, _, err := Accept(ctx, path, host, 1); err == nil {
		t.Error("Accept succeeded without a guest")
	}
	if _, _, err := Offer(ctx, path, []uint16{0}); err == nil {
		t.Error("Offer succeeded without a proxy")
	}
}
