//go:build linux

// Package sidecar is PID 1 of a box's proxy container, and the host's way to
// talk to it. The two share a folder of sockets that the box can't see.
package sidecar

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"box/box/internal/disk"
	"box/box/internal/link"
	"box/proxy"
	"box/proxy/relay"
)

// The sockets in the shared folder.
const (
	controlSocket = "control"
	portsSocket   = "ports"
	// GuestSocket is where the host reaches the guest.
	GuestSocket = "guest"
)

const (
	// startTimeout ends a proxy whose guest or client never connects.
	startTimeout   = link.Patience
	controlTimeout = 10 * time.Second
)

// Paths says where things are mounted in the proxy's container.
type Paths struct {
	Sockets, Link, Allowlist, Log string
}

// Config is sent by every client. It may hold passwords, and stays in memory.
type Config struct {
	Box      string
	Upstream proxy.Upstream
	// UpstreamPorts are the upstream proxy's ports, if it is on the host's loopback.
	UpstreamPorts []uint16
	// Joining means that other commands are running, so the upstream proxy must not change.
	Joining bool
	// HostPorts are the ports of the host's loopback that appear on the box's.
	HostPorts []uint16
}

// Run serves one box until its guest is gone or ctx is done.
func Run(ctx context.Context, paths Paths) error {
	log, err := proxy.OpenLog(paths.Log)
	if err != nil {
		return err
	}
	defer log.Close()
	host, err := disk.Listen(filepath.Join(paths.Sockets, GuestSocket))
	if err != nil {
		return err
	}
	control, err := disk.Listen(filepath.Join(paths.Sockets, controlSocket))
	if err != nil {
		return err
	}
	defer control.Close()
	aboutPorts, err := disk.Listen(filepath.Join(paths.Sockets, portsSocket))
	if err != nil {
		return err
	}
	defer aboutPorts.Close()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	// Serve nothing until the first Config says whether to use an upstream proxy.
	starting, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	started := relay.CloseWhenDone(starting, control)
	var server *proxy.Server
	var config Config
	err = receive(control, func(c Config) {
		config = c
		server = proxy.NewServer(proxy.Config{
			Box: c.Box, Allowlist: paths.Allowlist, Log: log,
			Network: network{paths.Sockets}, Routes: routesIn(paths.Sockets), Ask: askIn(paths.Sockets),
		})
		server.SetUpstream(exceptCanaries(c.Upstream))
	})
	if err != nil {
		return errors.New("no client configured the proxy")
	}
	guest, listeners, err := link.Accept(starting, paths.Link, host, 1+len(config.HostPorts))
	if err != nil {
		return err
	}
	started()
	_ = host.Close() // otherwise clients would queue on it after the guest is gone

	served := &ports{server: server, guest: guest, upstream: config.UpstreamPorts, shared: map[uint16]*sharedPort{}}
	for _, l := range listeners {
		served.fixed = append(served.fixed, l.Addr().(*net.TCPAddr).AddrPort().Port())
	}
	go acceptAll(aboutPorts, func(conn *net.UnixConn) { served.serve(ctx, conn) })
	go func() {
		for err := error(nil); err == nil; {
			err = receive(control, func(c Config) {
				if !c.Joining {
					server.SetUpstream(exceptCanaries(c.Upstream))
					served.setUpstream(c.UpstreamPorts)
				}
			})
		}
	}()
	go func() {
		guest.Wait()
		stop()
	}()
	var group errgroup.Group
	for i, port := range config.HostPorts {
		group.Go(func() error { return server.Relay(ctx, listeners[1+i], port) })
	}
	err = server.Serve(ctx, listeners[0])
	stop()
	return errors.Join(err, group.Wait())
}

// receive waits for the next Config, applies it, and then acknowledges it.
func receive(control net.Listener, apply func(Config)) error {
	for {
		conn, err := control.Accept()
		if err != nil {
			return err
		}
		_ = conn.SetDeadline(time.Now().Add(controlTimeout))
		var c Config
		if json.NewDecoder(conn).Decode(&c) != nil {
			_ = conn.Close()
			continue
		}
		apply(c)
		_, _ = conn.Write([]byte{0})
		_ = conn.Close()
		return nil
	}
}

// Configure sends c to the proxy whose sockets are in dir.
func Configure(dir string, c Config) error {
	conn, err := disk.Dial(filepath.Join(dir, controlSocket))
	if err != nil {
		return err
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(controlTimeout))
	if err := json.NewEncoder(conn).Encode(c); err != nil {
		return err
	}
	_, err = io.ReadFull(conn, make([]byte, 1))
	return err
}

// Running reports whether the box whose sockets are in dir is running, even if its proxy is not.
func Running(dir string) bool { return listens(filepath.Join(dir, GuestSocket)) }

// Follow returns a context that ends when the box whose sockets are in dir does, or when stop is called.
// It holds a connection to the guest and never speaks, so the guest doesn't count it as a client.
func Follow(dir string) (running context.Context, stop func()) {
	running, stop = context.WithCancel(context.Background())
	go func() {
		defer stop()
		if conn, err := disk.Dial(filepath.Join(dir, GuestSocket)); err == nil {
			relay.CloseWhenDone(running, conn)
			_, _ = io.Copy(io.Discard, conn)
		}
	}()
	return running, stop
}

// Orphaned reports whether the box whose sockets are in dir is running without its proxy.
func Orphaned(dir string) bool { return !listens(filepath.Join(dir, controlSocket)) && Running(dir) }

func listens(socket string) bool {
	conn, err := disk.Dial(socket)
	if err == nil {
		_ = conn.Close()
	}
	return err == nil
}
