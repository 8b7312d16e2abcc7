// Package relay carries bytes between two connections. It serves the proxy's tunnels, the
// ports between a box and the host, and the guest's forwarding.
//
// It decides nothing about who may connect. It is for box's own packages.
package relay

import (
	"context"
	"errors"
	"io"
	"iter"
	"net"
	"time"
)

// A Copy carries one direction of a connection until it ends. It gets the connections
// themselves, so the kernel can splice them.
type Copy func(dst io.Writer, src io.Reader) error

// Strict is the [Copy] for which any failure ends the whole connection.
func Strict(dst io.Writer, src io.Reader) error {
	_, err := io.Copy(dst, src)
	return err
}

// Lenient is the [Copy] for which a failure ends only its own direction. So a client still
// gets an answer that the server sent before it stopped reading.
func Lenient(dst io.Writer, src io.Reader) error {
	_, _ = io.Copy(dst, src)
	return nil
}

// Join runs up from client to server, and down from server to client. When one returns nil,
// its receiver gets EOF and the other goes on. When one fails or ctx is done, both
// connections are closed. Join returns after both directions have, and the caller then
// closes the connections.
func Join(ctx context.Context, client, server io.ReadWriteCloser, up, down Copy) {
	abort := func() { _, _ = client.Close(), server.Close() }
	defer context.AfterFunc(ctx, abort)()
	run := func(carry Copy, dst io.WriteCloser, src io.Reader) {
		if carry(dst, src) != nil {
			abort()
		} else {
			_ = CloseWrite(dst) // if dst is broken, reading from it fails too
		}
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		run(down, client, server)
	}()
	run(up, server, client)
	<-done
}

// CloseWrite closes the sending half of conn, or all of it if it can't be half-closed.
func CloseWrite(conn io.Closer) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}

// CloseWhenDone closes c when ctx is done, unless stop is called first.
func CloseWhenDone(ctx context.Context, c io.Closer) (stop func() bool) {
	return context.AfterFunc(ctx, func() { _ = c.Close() })
}

// Accepted yields the connections from a listener's accept method until the listener is
// closed. After any other error it waits and tries again, because the process has usually
// just run out of file descriptors.
func Accepted[C net.Conn](accept func() (C, error)) iter.Seq[C] {
	return func(yield func(C) bool) {
		for {
			switch conn, err := accept(); {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(100 * time.Millisecond)
			case !yield(conn):
				return
			}
		}
	}
}
