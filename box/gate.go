//go:build linux

package box

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"box/box/internal/disk"
	"box/box/internal/guest"
	"box/box/internal/sidecar"
	"box/worktree/bounded"
	"box/worktree/lock"
)

// gatePrefix starts the name of a gate's state folder, as no box's can.
const gatePrefix = ".build-"

// A gate is a box with nothing in it. The steps of a build join its network,
// and so have its proxy for their only way out.
type gate struct {
	*launch
	// network is the container to join.
	network string
	guest   *guest.Client
	closers []func() error
}

func (s state) isLiveGate() bool {
	return strings.HasPrefix(s.name, gatePrefix) && disk.Held(s.file(busyFile))
}

func (m *maker) openGate(ctx context.Context) (_ *gate, err error) {
	p := m.plan
	rec := &record{Project: p.project, Settings: p.settings}
	s := state{m.host, gatePrefix + strings.ToLower(rand.Text()[:8])}
	g := &gate{launch: &launch{claim: &claim{state: s, rec: rec}, plan: p, engine: m.engine, self: m.self}}
	if m.box != nil {
		rec.Grants = m.box.rec.Grants
	}
	defer func() {
		if err != nil {
			g.close(context.WithoutCancel(ctx), nil)
		}
	}()
	if err := g.makeFolder(ctx); err != nil {
		return nil, err
	}

	run := newRunning(p, m.img)
	err = errors.Join(
		g.writeProxyFiles(),
		g.writeAllowlist(rec, run, p.sources),
		g.writeGuestFiles(run),
	)
	if err != nil {
		return nil, err
	}
	if g.guest, err = g.bringUp(ctx, g.gateSpecs(m.engine.Info(), m.self, m.img.emptyID), run); err != nil {
		return nil, err
	}
	g.network = run.Containers[0]
	for _, service := range p.services() {
		stop, err := sidecar.Offer(g.file(socketsFolder), service, nil)
		if err != nil {
			return nil, err
		}
		g.closers = append(g.closers, stop)
	}
	return g, nil
}

// makeFolder takes the lock under which RemoveLeftovers looks for gates that nobody holds.
func (g *gate) makeFolder(ctx context.Context) error {
	if err := os.MkdirAll(g.stateDir, 0o700); err != nil {
		return err
	}
	held, err := lock.Folder(ctx, lock.State, g.stateDir)
	if err != nil {
		return err
	}
	defer held.Close()
	if err := g.makeFolders(); err != nil {
		return err
	}
	hold, err := disk.Hold(g.file(busyFile))
	if err == nil {
		g.closers = append(g.closers, hold.Close)
	}
	return err
}

// fetch downloads through the proxy, as a step of the build would.
func (g *gate) fetch(ctx context.Context, address string) (io.ReadCloser, error) {
	transport := &http.Transport{
		Proxy:              http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy"}),
		DialContext:        func(ctx context.Context, _, _ string) (net.Conn, error) { return g.guest.Dial(ctx, proxyPort) },
		DisableKeepAlives:  true,
		DisableCompression: true,
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		_ = response.Body.Close()
		return nil, fmt.Errorf("the answer was %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return response.Body, nil
}

// close adds the gate's log to that of the box, if there is one, and returns
// the hosts that it refused. What it fails to remove is left to RemoveLeftovers.
func (g *gate) close(ctx context.Context, box *claim) (refused []string) {
	if g.guest != nil {
		g.guest.Abandon()
		_ = g.removeFrom(ctx, g.engine)
	}
	entries, _ := (&logCursor{path: g.file(logFile)}).next()
	refused = g.remedies(entries)
	if text, err := bounded.ReadFile(g.file(logFile), maxStateFile); err == nil && box != nil {
		if log, err := bounded.Open(box.file(logFile), os.O_CREATE|os.O_WRONLY|os.O_APPEND, maxStateFile); err == nil {
			_, _ = log.Write(text)
			_ = log.Close()
		}
	}
	_ = disk.RemoveAll(g.file(""))
	for _, stop := range g.closers {
		_ = stop()
	}
	return refused
}
