//go:build linux

package boxtest

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/guest"
	"box/box/internal/link"
	"box/box/internal/paths"
	"box/box/internal/self"
	"box/box/internal/sidecar"
	"box/worktree/safefile"
)

// A container is a goroutine that plays a container's PID 1.
type container struct {
	cancel func()
	done   chan struct{}
}

// stop returns when the container has ended. c may be nil.
func (c *container) stop() {
	if c != nil {
		c.cancel()
		<-c.done
	}
}

// run starts the real proxy or a fake guest. It returns nil for any other role.
func (e *Engine) run(spec engine.Spec) *container {
	play := runProxy
	if slices.Contains(spec.Entrypoint, string(self.Guest)) {
		play = e.runGuest
	} else if !slices.Contains(spec.Entrypoint, string(self.Proxy)) {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	c := &container{cancel, make(chan struct{})}
	go func() {
		defer close(c.done)
		// The state folder's path may be too long for a socket.
		if dir, err := os.Open(onHost(spec, paths.Link)); err == nil {
			defer dir.Close()
			_ = play(ctx, spec, fmt.Sprintf("/proc/self/fd/%d/socket", dir.Fd())) // box reports a container that ends early
		}
	}()
	return c
}

func runProxy(ctx context.Context, spec engine.Spec, linkSocket string) error {
	return sidecar.Run(ctx, sidecar.Paths{
		Sockets: onHost(spec, paths.Root+"/sockets"), Link: linkSocket,
		Allowlist: onHost(spec, paths.Root+"/policy/allowlist.json"), Log: onHost(spec, paths.Root+"/network.log"),
	})
}

func (e *Engine) runGuest(ctx context.Context, spec engine.Spec, linkSocket string) error {
	g := &fakeGuest{engine: e, spec: spec}
	if err := disk.ReadJSON(onHost(spec, paths.Etc+"/"+paths.GuestConfig), &g.config); err != nil {
		return err
	}
	// All boxes share this machine's loopback, so each proxy gets free ports in place of the usual ones.
	for {
		ports := make([]uint16, len(g.config.Ports))
		ports[0] = freePort()
		toProxy, fromHost, err := link.Offer(ctx, linkSocket, ports)
		if err == nil {
			defer toProxy.Close()
			g.proxyPort = ports[0]
			return g.serve(ctx, fromHost)
		} else if op, ok := err.(*net.OpError); !ok || op.Op != "listen" {
			return err
		}
	}
}

func freePort() uint16 {
	l, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return 0
	}
	defer l.Close()
	return l.Addr().(*net.TCPAddr).AddrPort().Port()
}

// onHost returns the host's path for a path in a container. It returns anything that is in no mount unchanged.
func onHost(spec engine.Spec, name string) string {
	var top engine.Mount
	for _, m := range spec.Mounts {
		if safefile.Within(name, m.Target) && len(m.Target) >= len(top.Target) {
			top = m
		}
	}
	return top.Source + name[len(top.Target):]
}

func (e *Engine) enforcement() guest.Enforcement {
	return guest.Enforcement{Memory: !e.Unenforced, Pids: !e.Unenforced, CPUs: true}
}
