//go:build linux

package box

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"

	"box/box/internal/sidecar"
)

// upstreamPorts are those of the host's loopback that lead past the allowlist.
func (p *plan) upstreamPorts() (ports []uint16) {
	for _, upstream := range loopbackServices(p.upstream.HTTP, p.upstream.HTTPS) {
		ports = append(ports, upstream.Port)
	}
	return ports
}

func (p *plan) checkHostPorts() error {
	for _, port := range p.HostPorts {
		switch {
		case port == 0:
			return problem("give the port of the service, as in: --host-port 5432", "0 is not a port")
		case port == proxyPort:
			return problem("move the service to another port", "port %d is box's own in every box", port)
		case slices.Contains(p.upstreamPorts(), port):
			return explainHostPort(p.Name, port, sidecar.ErrUpstream)
		case sidecar.Published(port):
			return problem("run both programs in one box, with --name", "port %d is published by a box, and boxes can't reach each other", port)
		}
	}
	return nil
}

// shareHostPorts lets the box reach ports of the host's loopback until b is closed.
func (b *Box) shareHostPorts(ports []uint16) error {
	sockets := b.state.file(socketsFolder)
	for _, port := range slices.Compact(slices.Sorted(slices.Values(ports))) {
		withdraw, err := sidecar.Offer(sockets, sidecar.Service{Host: "localhost", Port: port}, sync.OnceFunc(func() {
			b.reporter.notice(fmt.Sprintf("the box tried port %d of this machine, where no server of yours listens", port))
		}))
		if err != nil {
			return err
		}
		unshare, err := sidecar.Share(sockets, port)
		if err != nil {
			return errors.Join(explainHostPort(b.Name(), port, err), withdraw())
		}
		b.offers = append(b.offers, unshare, withdraw)
	}
	return nil
}

func explainHostPort(name string, port uint16, err error) error {
	switch {
	case errors.Is(err, sidecar.ErrUpstream):
		return problem("the box uses it already, for the hosts that you add with --allow", "a box can't have port %d: %w", port, err)
	case errors.Is(err, syscall.EADDRINUSE):
		return problem("end what listens on it there, or use another box with --new", "port %d is in use in the box", port)
	case errors.Is(err, syscall.EACCES):
		return problem("move the service to a port of 1024 or more", "only root could listen on port %d in the box", port)
	}
	return problem("run the command again after: box stop "+name, "can't open port %d in the box: %w", port, err)
}
