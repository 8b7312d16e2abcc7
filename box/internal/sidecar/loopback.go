package sidecar

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"box/box/internal/disk"
)

// network is the container's own, but for loopback: that means the host's,
// which is reached through whichever client offers the port.
type network struct{ sockets string }

func (n network) Lookup(ctx context.Context, name string) ([]netip.Addr, error) {
	if isCanaryName(name) {
		return n.lookupCanary(name)
	}
	// The C library's resolver needs files that the empty image lacks.
	return (&net.Resolver{PreferGo: true}).LookupNetIP(ctx, "ip", name)
}

func (n network) Dial(ctx context.Context, addr netip.AddrPort) (net.Conn, error) {
	if addr.Addr() == canaryAddress && n.hasCanary() {
		return disk.Dial(filepath.Join(n.sockets, canarySocket))
	}
	if !addr.Addr().IsLoopback() {
		return new(net.Dialer).DialContext(ctx, "tcp", addr.String())
	}
	entries, err := os.ReadDir(n.sockets)
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), offerPrefix(addr.Port())) {
			if conn, err := disk.Dial(filepath.Join(n.sockets, entry.Name())); err == nil {
				return conn, nil
			}
		}
	}
	return nil, fmt.Errorf("port %d of the host is reachable only while a box command runs", addr.Port())
}

func offerPrefix(port uint16) string { return fmt.Sprintf("port-%d-", port) }

// A Service is a server on the host's loopback that the user named.
type Service struct {
	Host string `json:"host"`
	Port uint16 `json:"port"`
}

// Offer lets the proxy whose sockets are in dir reach one service, until stop is called.
func Offer(dir string, service Service) (stop func() error, err error) {
	return offer(filepath.Join(dir, offerPrefix(service.Port)+rand.Text()), service.relay)
}

// offer serves each connection to a socket at path, with a context that stop ends.
func offer(path string, serve func(context.Context, *net.UnixConn)) (stop func() error, err error) {
	l, err := disk.Listen(path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go func() {
		for {
			conn, err := l.AcceptUnix()
			if err != nil {
				return
			}
			go serve(ctx, conn)
		}
	}()
	return func() error {
		cancel()
		return errors.Join(l.Close(), os.RemoveAll(path))
	}, nil
}

func (s Service) relay(ctx context.Context, client *net.UnixConn) {
	defer client.Close()
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(s.Host, fmt.Sprint(s.Port)))
	if err != nil {
		return
	}
	server := conn.(*net.TCPConn)
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _, _ = client.Close(), server.Close() })()

	var wg sync.WaitGroup
	wg.Go(func() {
		_, _ = io.Copy(server, client)
		_ = server.CloseWrite()
	})
	_, _ = io.Copy(client, server)
	_ = client.CloseWrite()
	wg.Wait()
}
