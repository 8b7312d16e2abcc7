//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"syscall"
	"time"

	"box/box/internal/guest"
	"box/box/internal/sidecar"
)

// maxConnections bounds what a box costs the host when its page, in the user's
// browser, opens connections without end and its server never closes them.
const maxConnections = 512

// A publisher carries the connections to a box's published ports.
type publisher struct {
	box                 *Box
	accepting, carrying sync.WaitGroup
	slots               chan struct{}
	full                func()
}

// servePorts serves the published ports until the returned function is called.
func (b *Box) servePorts() (stop func(), err error) {
	for _, side := range b.published {
		if err := b.checkPublishable(side.Box); err != nil {
			return nil, err
		}
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &publisher{box: b, slots: make(chan struct{}, maxConnections), full: sync.OnceFunc(func() {
		b.reporter.notice(fmt.Sprintf("%s has %d connections open, so more wait until one closes", b.Name(), maxConnections))
	})}
	for _, side := range b.published {
		nothingListens := sync.OnceFunc(func() {
			b.reporter.notice(fmt.Sprintf("nothing listens on port %d in %s yet", side.Box, b.Name()))
		})
		for _, l := range side.listeners {
			p.accepting.Go(func() { p.accept(ctx, l, side.Box, nothingListens) })
		}
		b.reporter.notice(fmt.Sprintf("port %d of %s is at http://localhost:%d", side.Box, b.Name(), side.Host))
	}
	return func() {
		defer cancel()
		defer time.AfterFunc(sidecar.DrainTime, cancel).Stop()
		b.published.close()
		p.accepting.Wait()
		p.carrying.Wait()
	}, nil
}

// checkPublishable keeps the proxy's ports, with their credentials and
// services, from whoever else is on the host.
func (b *Box) checkPublishable(port uint16) error {
	own, err := sidecar.Serves(b.state.file(socketsFolder), port)
	if err != nil {
		return problem("restart it after: box stop "+b.Name(), "can't ask the proxy of %s about port %d: %w", b.Name(), port, err)
	} else if own {
		return notPublishable(port)
	}
	return nil
}

// dialServer checks the port after connecting, since another command can make it a host port at any time.
func (b *Box) dialServer(ctx context.Context, port uint16) (net.Conn, error) {
	conn, err := b.guest.Dial(ctx, port)
	if err != nil {
		return nil, err
	}
	if err := b.checkPublishable(port); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

func (p *publisher) accept(ctx context.Context, l *net.TCPListener, port uint16, nothingListens func()) {
	for {
		client, err := l.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil { // out of descriptors, for now
			pause(ctx, followInterval)
			continue
		}
		if len(p.slots) == maxConnections {
			p.full()
		}
		p.slots <- struct{}{}
		p.carrying.Go(func() {
			defer func() { <-p.slots }()
			defer client.Close()
			if err := p.carry(ctx, client, port); errors.Is(err, syscall.ECONNREFUSED) {
				nothingListens()
			}
		})
	}
}

func (p *publisher) carry(ctx context.Context, client *net.TCPConn, port uint16) error {
	conn, err := p.box.dialServer(ctx, port)
	if err != nil {
		return err
	}
	server := conn.(*guest.Conn)
	defer server.Close()
	abort := func() { _, _ = client.Close(), server.Close() }
	defer context.AfterFunc(ctx, abort)()

	var sending sync.WaitGroup
	defer sending.Wait()
	sending.Go(func() {
		// A failed write is left to the reader, for the server may have answered first.
		if _, err := io.Copy(server, client); errors.Is(err, syscall.ECONNRESET) {
			abort()
		}
		_ = server.CloseWrite()
	})
	if _, err := io.Copy(client, server); err != nil {
		abort()
	}
	return client.CloseWrite()
}
