//go:build linux

package box

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"box/box/internal/disk"
	"box/box/internal/guest"
	"box/box/internal/sidecar"
	"box/worktree/lock"
)

// enter connects b to the box's containers, and starts them if they are not running or not right.
func (b *Box) enter(ctx context.Context, c *claim, p *plan, busy bool) (run *running, err error) {
	alone := !disk.Held(c.file(busyFile))
	if b.hold, err = c.markInUse(ctx); err != nil {
		return nil, err
	}
	p.files = c.repo(c.rec).Files()
	run = c.running()
	if run != nil {
		// First, so that nothing left by a killed client sees the new settings.
		b.guest, _ = c.connect(ctx, run, p, busy, alone)
	}
	if busy && (b.guest == nil || run.Anchor != anchor(p.files)) {
		return nil, problem("restart it after: box stop "+c.name, "%s is running, but has lost its proxy or its project folder", c.name)
	}

	if !busy && p.unreadable != nil {
		return nil, p.unreadable
	}

	if busy {
		if err := c.checkGuards(ctx, run, p.settings); err != nil {
			return nil, err
		}
		p.access = run.Access
	}

	previous := *c.rec
	if !busy {
		c.rec.Saved, c.rec.Settings = p.saved, p.settings
		if p.settings.Upload != 0 {
			c.rec.Started = time.Now().UTC()
		}
		// This counts as a start, whether or not the containers need one.
		if err := os.RemoveAll(filepath.Join(c.file(setupFolder), startedFile)); err != nil {
			return nil, err
		}
	}
	if alone || !busy {
		defer func() {
			if p.pinned != nil {
				for _, notice := range p.pinned() {
					p.Reporter.notice(notice)
				}
			}
		}()
		if err := c.prepareFiles(ctx, p); err != nil {
			return nil, err
		}
		defer c.beginRun(ctx, p)()
		if busy && run.GitMounts != digest(p.git.Mounts) {
			p.Reporter.notice("the project's git folders changed; git in the box needs a restart, after: box stop " + c.name)
		}
	}
	c.tell(p.Reporter, slices.Concat(p.notices(), p.access.Notices)...)
	c.tellSecrets(p, previous.Settings)
	if b.guest == nil || !busy && (run.Shape != c.shape(p) || run.Image.Inputs != c.inputs(p, run.Image)) {
		if b.guest != nil {
			b.guest.Abandon()
		}
		if b.guest, run, err = c.start(ctx, p); err != nil {
			// Settings that don't start are not worth starting from.
			c.rec.Saved, c.rec.Settings = previous.Saved, previous.Settings
			return nil, errors.Join(err, c.save(c.rec))
		}
		c.rec.Told = slices.DeleteFunc(c.rec.Told, func(notice string) bool { return notice == c.staleNotice() })
	} else if err := c.rejoin(ctx, p, run, busy); err != nil {
		return nil, err
	}

	c.rec.Hidden = run.Access.Hidden

	for _, service := range p.services() {
		stop, err := sidecar.Offer(c.file(socketsFolder), service, nil)
		if err != nil {
			return nil, err
		}
		b.offers = append(b.offers, stop)
	}
	p.consent.remind()
	if isOn(p.settings.GPU) {
		c.tell(p.Reporter, gpuNotice)
	}
	c.tellLimits(p, b.guest.Enforced)
	c.tell(p.Reporter, slices.Concat(p.git.Notices, p.consent.notice(p.consent.declined))...)
	return run, c.save(c.rec)
}

// rejoin brings containers that are running up to date.
func (c *claim) rejoin(ctx context.Context, p *plan, run *running, busy bool) error {
	if busy && p.dev != nil && !slices.Contains(c.rec.Told, c.staleNotice()) &&
		(run.Definition != p.definitionShape() || run.Image.Inputs != c.inputs(p, run.Image)) {
		c.tell(p.Reporter, c.staleNotice())
	}
	if err := p.consent.settle(ctx, run.Image.Asks); err != nil {
		return err
	}
	return c.publish(ctx, c.rec, run, p.sources)
}

func (s state) staleNotice() string {
	return s.name + " is running, so changes to its devcontainer or its image wait for: box stop " + s.name
}

// connect reaches the guest of containers that are running.
func (c *claim) connect(ctx context.Context, run *running, p *plan, busy, alone bool) (*guest.Client, error) {
	sockets := c.file(socketsFolder)
	config := sidecar.Config{Upstream: p.upstream, UpstreamPorts: p.upstreamPorts(), Joining: busy && !alone, HostPorts: run.HostPorts}
	// A build's refusals suggest no box allow, since a failed build may leave no box.
	if !strings.HasPrefix(c.name, gatePrefix) {
		config.Box = c.name
	}
	if err := sidecar.Configure(sockets, config); err != nil {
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
	held, err := lock.Folder(ctx, lock.State, s.stateDir)
	if err != nil {
		return nil, err
	}
	defer held.Close()
	return disk.Hold(s.file(busyFile))
}
