//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"syscall"

	"box/box/internal/sidecar"
)

// A Port leads from the host's loopback to a server on a box's.
type Port struct {
	// Host is the number on the host, where zero picks a free one.
	Host uint16
	Box  uint16
}

// Published returns Options.Publish, with the numbers that were picked.
func (b *Box) Published() (ports []Port) {
	for _, p := range b.published {
		ports = append(ports, p.Port)
	}
	return ports
}

// Publish joins or starts the named box, and publishes ports until ctx is done
// or the box is stopped, which its error tells apart. Once they are open it
// calls ready, with what [Box.Published] returns.
func Publish(ctx context.Context, name string, ports []Port, ready func([]Port), r Reporter) error {
	ctx = r.watchLocks(ctx)
	project, err := projectOf(name)
	if err != nil {
		return err
	}
	b, err := Open(ctx, Options{Dir: project, Name: name, Publish: ports, Reporter: r})
	if err != nil {
		return err
	}
	ready(b.Published())
	ctx, end := context.WithCancelCause(ctx)
	go func() {
		b.guest.Wait()
		end(problem("to start it again, repeat this command", "%s was stopped, so its ports are closed", name))
	}()
	<-ctx.Done()
	return errors.Join(context.Cause(ctx), b.Close())
}

// A hostSide is a port that is taken on the host.
type hostSide struct {
	Port
	listeners []*net.TCPListener
	mark      io.Closer
}

func (h *hostSide) close() {
	for _, l := range h.listeners {
		_ = l.Close()
	}
	if h.mark != nil {
		_ = h.mark.Close()
	}
}

type hostSides []*hostSide

func (sides hostSides) close() {
	for _, h := range sides {
		h.close()
	}
}

// takePorts comes before anything starts, so that a busy port fails fast. Even
// if it fails, its result is to be closed.
func takePorts(o Options) (sides hostSides, err error) {
	for i, port := range o.Publish {
		switch {
		case slices.Contains(o.Publish[:i], port):
			continue
		case port.Box == 0:
			return sides, problem("give the server's port; 0:3000 picks a free one on the host", "0 is not a port in the box")
		case port.Box == proxyPort || slices.Contains(o.HostPorts, port.Box):
			return sides, notPublishable(port.Box)
		case port.Host != 0 && slices.Contains(o.HostPorts, port.Host):
			return sides, problem(otherHostPort(port), "port %d can't be both published and a host port", port.Host)
		}
		side, err := takePort(port)
		// A port that is free on 127.0.0.1 may be taken on ::1.
		for tries := 0; port.Host == 0 && errors.Is(err, syscall.EADDRINUSE) && tries < 10; tries++ {
			side, err = takePort(port)
		}
		switch {
		case errors.Is(err, syscall.EADDRINUSE):
			return sides, problem(otherHostPort(port), "port %d is in use on this machine", port.Host)
		case errors.Is(err, syscall.EACCES):
			return sides, problem(otherHostPort(port), "only root can listen on port %d of this machine", port.Host)
		case err != nil:
			return sides, problem(otherHostPort(port), "can't publish port %d: %w", port.Box, err)
		}
		sides = append(sides, side)
	}
	return sides, nil
}

func takePort(port Port) (_ *hostSide, err error) {
	side := &hostSide{Port: port}
	defer func() {
		if err != nil {
			side.close()
		}
	}()
	for _, ip := range []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback} {
		l, err := net.ListenTCP("tcp", &net.TCPAddr{IP: ip, Port: int(side.Host)})
		if len(side.listeners) > 0 && sidecar.NoSuchAddress(err) {
			break
		} else if err != nil {
			return nil, err
		}
		side.listeners, side.Host = append(side.listeners, l), l.Addr().(*net.TCPAddr).AddrPort().Port()
	}
	side.mark, err = sidecar.MarkPublished(side.Host)
	return side, err
}

func otherHostPort(port Port) string {
	return fmt.Sprintf("put another port of this machine before the box's; 0:%d picks a free one", port.Box)
}

func notPublishable(port uint16) error {
	return problem("publish the port of a server that runs in the box", "port %d in the box is box's own, for its proxy, a mirror or a host port", port)
}
