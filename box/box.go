package box

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"box/box/internal/disk"
	"box/box/internal/guest"
	"box/box/internal/sidecar"
)

// A Box is a running box, held open. It is safe for concurrent use.
type Box struct {
	state    state
	project  string
	dir      string
	env      []string
	settings Settings
	remove   bool
	reporter Reporter

	guest  *guest.Client
	hold   io.Closer
	offers []func() error
	close  func() error
	// cutShort means that a command was ended, which is not left to the guest's word.
	cutShort atomic.Bool
}

// Open starts or joins the box that o means. If it fails, it leaves nothing
// that it made. A box that is already running is joined without any engine call.
func Open(ctx context.Context, o Options) (*Box, error) {
	h, err := newHost()
	if err != nil {
		return nil, err
	}
	r, err := h.request(o)
	if err != nil {
		return nil, err
	}
	h.project = r.project
	p, err := h.plan(ctx, r)
	if err != nil {
		return nil, err
	}
	c, err := h.choose(ctx, r)
	if err != nil {
		return nil, err
	}
	defer c.lock.Close()

	b := &Box{state: c.state, project: r.project, dir: r.Dir, settings: r.settings, remove: o.Remove, reporter: o.Reporter}
	if err := b.enter(ctx, c, p); err != nil {
		b.disconnect()
		cleanup := context.WithoutCancel(ctx)
		_ = c.releaseProject(cleanup, c.rec)
		if c.created {
			_, _ = c.destroy(cleanup, c.rec, true)
		} else if !c.busy() {
			_ = c.checkpoints(c.rec).End(cleanup)
		}
		return nil, err
	}
	b.close = sync.OnceValue(b.leave)
	return b, nil
}

// Name returns the box's name.
func (b *Box) Name() string { return b.state.name }

func (b *Box) enter(ctx context.Context, c *claim, p *plan) (err error) {
	busy, alone := c.busy(), !disk.Held(c.file(busyFile))
	if b.hold, err = c.markInUse(ctx); err != nil {
		return err
	}
	p.files = c.repo(c.rec).Files()
	run := c.running()
	if run != nil {
		// First, so that nothing left by a killed client sees the new settings.
		b.guest, _ = c.connect(ctx, run, p, busy, alone)
	}
	if busy && (b.guest == nil || run.Anchor != anchor(p.files)) {
		return problem("restart it after: box stop "+c.name, "%s is running, but has lost its proxy or its project folder", c.name)
	}

	previous := *c.rec
	if !busy {
		c.rec.Saved, c.rec.Settings = p.saved, p.settings
	}
	if alone || !busy {
		if err := c.prepareFiles(ctx, p); err != nil {
			return err
		}
		defer c.beginRun(ctx, p)()
		if busy && run.GitMounts != digest(p.git.Mounts) {
			p.Reporter.notice("the project's git folders changed; git in the box needs a restart, after: box stop " + c.name)
		}
	}
	if b.guest == nil || !busy && run.Shape != c.shape(p) {
		if b.guest != nil {
			b.guest.Abandon()
		}
		if b.guest, run, err = c.start(ctx, p); err != nil {
			// Settings that don't start are not worth starting from.
			c.rec.Saved, c.rec.Settings = previous.Saved, previous.Settings
			return errors.Join(err, c.save(c.rec))
		}
	} else if err := c.publish(ctx, c.rec, run, p.sources); err != nil {
		return err
	}

	for _, service := range p.services() {
		stop, err := sidecar.Offer(c.file(socketsFolder), service)
		if err != nil {
			return err
		}
		b.offers = append(b.offers, stop)
	}
	b.env = commandEnv(c.name, p, run)
	c.tell(p.Reporter, slices.Concat(limitNotices(p.settings, b.guest.Enforced), p.git.Notices)...)
	return c.save(c.rec)
}

// connect reaches the guest of containers that are running.
func (c *claim) connect(ctx context.Context, run *running, p *plan, busy, alone bool) (*guest.Client, error) {
	sockets := c.file(socketsFolder)
	if err := sidecar.Configure(sockets, sidecar.Config{Box: c.name, Upstream: p.upstream, Joining: busy && !alone, HostPorts: run.HostPorts}); err != nil {
		return nil, err
	}
	conn, err := disk.Dial(filepath.Join(sockets, sidecar.GuestSocket))
	if err != nil {
		return nil, err
	}
	return guest.Connect(ctx, conn, run.Keys, !busy)
}

// tell gives each notice once in a box's life.
func (c *claim) tell(r Reporter, notices ...string) {
	for _, notice := range notices {
		if !slices.Contains(c.rec.Told, notice) {
			c.rec.Told = append(c.rec.Told, notice)
			r.notice(notice)
		}
	}
}

// markInUse takes the lock under which releaseProject looks for other users.
func (s state) markInUse(ctx context.Context) (io.Closer, error) {
	lock, err := disk.Lock(ctx, s.stateDir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	return disk.Hold(s.file(busyFile))
}

// Keep makes the box run on after Close, until [Stop].
func (b *Box) Keep(ctx context.Context) error {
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
	run.Kept = true
	return b.state.saveRunning(run)
}

// Close lets go of the box. If nobody else uses it, every process in it has
// ended when Close returns, its commits are back, and its containers stop a few seconds later.
func (b *Box) Close() error { return b.close() }

func (b *Box) leave() error {
	ctx := context.Background()
	lock, err := b.state.lock(ctx)
	if err != nil {
		b.disconnect()
		if errors.Is(err, ErrNotFound) {
			return nil
		}
		return err
	}
	defer lock.Close()

	quiet := b.guest.Leave()
	b.disconnect()
	rec, err := b.state.load()
	if err != nil {
		return err
	}
	if b.cutShort.Load() && !b.state.busy() {
		if err := b.state.stop(ctx, rec); err != nil {
			return err
		}
	}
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
	return b.state.remove(ctx, false, b.reporter)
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
