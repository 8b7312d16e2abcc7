//go:build linux

package sidecar

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"

	"box/box/internal/disk"
	"box/proxy/relay"
)

// offer listens at path, in the folder that a client shares with the proxy, and calls serve for
// each connection. stop cancels serve's context and closes the connections.
func offer(path string, serve func(context.Context, *net.UnixConn)) (stop func() error, err error) {
	l, err := disk.Listen(path)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	go acceptAll(l, func(conn *net.UnixConn) {
		defer relay.CloseWhenDone(ctx, conn)()
		serve(ctx, conn)
	})
	return func() error {
		cancel()
		return errors.Join(l.Close(), os.RemoveAll(path))
	}, nil
}

// acceptAll calls serve for each connection, and closes the connection afterwards.
func acceptAll(l *net.UnixListener, serve func(*net.UnixConn)) {
	for conn := range relay.Accepted(l.AcceptUnix) {
		go func() {
			defer conn.Close()
			serve(conn)
		}()
	}
}

// findOffer connects to the first socket in dir whose name has the prefix, or returns nil. It
// skips the sockets that killed clients left behind.
func findOffer(dir, prefix string) (conn *net.UnixConn, path string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), prefix) {
			path = filepath.Join(dir, entry.Name())
			if conn, err := disk.Dial(path); err == nil {
				return conn, path
			}
		}
	}
	return nil, ""
}
