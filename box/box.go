//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"box/box/internal/disk"
	"box/box/internal/guest"
)

// A Box is a running box, held open. It is safe for concurrent use.
type Box struct {
	state    state
	project  string
	dir      string
	env      []string
	routes   []liveRoute
	settings Settings
	remove   bool
	reporter Reporter

	guest     *guest.Client
	hold      io.Closer
	offers    []func() error
	close     func() error
	closed    atomic.Bool
	published hostSides
	// stopPorts is nil until those are served.
	stopPorts func()
	// cutShort means that a command was ended, which is not left to the guest's word.
	cutShort atomic.Bool
	// recorder is nil unless a receipt is wanted.
	recorder *recorder
}

// Open starts or joins the box that o means, and runs the lifecycle commands
// that are due. If it fails before those, it leaves no box that it made. A box
// that is already running is joined without any engine call.
func Open(ctx context.Context, o Options) (_ *Box, err error) {
	ctx = o.Reporter.watchLocks(ctx)
	if !initialized {
		return nil, errNoInit
	}
	h, err := newHost()
	if err != nil {
		return nil, err
	}
	if o.Env, err = expandEnv(o.Env); err != nil {
		return nil, err
	}
	published, err := takePorts(o)
	defer func() {
		if err != nil {
			published.close()
		}
	}()
	if err != nil {
		return nil, err
	}
	r, err := h.request(ctx, o)
	if err != nil {
		return nil, err
	}
	p, err := h.plan(ctx, r)
	if err != nil {
		return nil, err
	}
	if err := p.checkHostPorts(); err != nil {
		return nil, err
	}
	c, err := h.choose(ctx, r)
	if err != nil {
		return nil, err
	}
	if c.created {
		c.workAhead(p)
	}
	b := &Box{state: c.state, project: r.project, dir: r.Dir, settings: r.settings, remove: o.Remove, reporter: o.Reporter, published: published}
	shared := c.busy()
	run, err := b.enter(ctx, c, p, shared)
	if err != nil {
		b.disconnect()
		c.abandon(context.WithoutCancel(ctx))
	}
	// Setting up may take minutes, in which the box can be listed, allowed a host or stopped.
	_ = c.lock.Close()
	if err != nil {
		return nil, err
	}
	b.close = sync.OnceValue(func() error { return b.leave(context.WithoutCancel(ctx)) })
	if o.Record {
		b.recorder = newRecorder(c, p, run)
	}
	if err := (setup{b, p, run, shared}).finish(ctx); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	// Only now, so that the repository's lifecycle commands go without them.
	if err := b.offerRoutes(p.routes, o.Env); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	if err := b.shareHostPorts(o.HostPorts); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	if b.stopPorts, err = b.servePorts(); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// abandon undoes a start that failed.
func (c *claim) abandon(ctx context.Context) {
	_ = c.releaseProject(ctx, c.rec)
	if c.created {
		_, _ = c.destroy(ctx, c.rec, true, Reporter{})
	} else if !c.busy() {
		c.endRun(ctx, c.rec, Reporter{})
	}
}

// Name returns the box's name.
func (b *Box) Name() string { return b.state.name }

// Keep makes the box run on after Close, until [Stop].
func (b *Box) Keep(ctx context.Context) error {
	ctx = b.reporter.watchLocks(ctx)
	if err := b.checkOpen(); err != nil {
		return err
	}
	lock, err := b.state.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	run := b.state.running()
	if run == nil {
		return fmt.Errorf("%s was stopped", b.Name())
	}
	if err := b.guest.Keep(); err != nil {
		return err
	}
	if p := b.state.system().Lingering(); run.Rootless && !run.Kept && p.Problem != "" {
		b.reporter.notice(p.Problem + "; to keep them running: " + p.Fix)
	}
	run.Kept = true
	return b.state.saveRunning(run)
}

// Close lets go of the box. If nobody else uses it, every process in it has
// ended when Close returns, its commits are back, and its containers stop a few seconds later.
// A Run that is under way ends with [ErrClosed]. Another Close returns what the first did.
func (b *Box) Close() error { return b.close() }

func (b *Box) checkOpen() error {
	if b.closed.Load() {
		return fmt.Errorf("%s: %w", b.Name(), ErrClosed)
	}
	return nil
}

func (b *Box) leave(ctx context.Context) error {
	b.closed.Store(true)
	if b.stopPorts != nil {
		b.stopPorts()
	}
	lock, err := b.state.lock(ctx)
	if err != nil {
		b.disconnect()
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		return orHint(err, "its work stays in the box; bring it back with: box stop "+b.Name())
	}
	defer lock.Close()

	quiet := b.guest.Leave()
	b.disconnect()
	rec, err := b.state.load()
	if err != nil {
		return err
	}
	// A proxy that has stopped has logged everything.
	if (b.cutShort.Load() || b.recorder != nil) && !b.state.busy() {
		if err := b.state.stop(ctx, rec); err != nil {
			return err
		}
	}
	b.recorder.finish()
	b.state.collect(ctx, rec, b.reporter)
	// What a box that is up leaves running may go on writing, so its run stays open.
	if !b.state.busy() || quiet && !disk.Held(b.state.file(busyFile)) {
		b.state.endRun(ctx, rec, b.reporter)
	}
	if err := b.state.releaseProject(ctx, rec); err != nil || !b.remove {
		return err
	}
	if b.state.busy() {
		return problem("remove it later with: box rm "+b.Name(), "%w %s: it is still in use", ErrHasWork, b.Name())
	}
	_, err = b.state.remove(ctx, false, b.reporter)
	return err
}

func (b *Box) disconnect() {
	if b.guest != nil {
		b.guest.Abandon()
	}
	for _, stop := range b.offers {
		_ = stop()
	}
	if b.hold != nil {
		_ = b.hold.Close()
	}
}
