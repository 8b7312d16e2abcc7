//go:build linux

package box

import (
	"context"

	"box/box/internal/lifecycle"
	"box/box/internal/roles"
	"box/box/internal/self"
)

// A Box is a running box, held open. It is safe for concurrent use.
type Box struct {
	session *lifecycle.Session
	// recorder is nil unless a receipt is wanted.
	recorder *recorder
}

// Init must be the first call in main. Boxes run the calling program's own
// binary as their PID 1 and their proxy. When it is started for that, Init never returns.
func Init() {
	self.MarkInitialized()
	roles.Play()
}

// Open starts or joins the box that o means, and runs the lifecycle commands
// that are due. If it fails before those, it leaves no box that it made. It
// joins a running box without any call to an engine.
func Open(ctx context.Context, o Options) (*Box, error) {
	ctx, _ = o.Reporter.start(ctx)
	session, err := lifecycle.Open(ctx, o.convert())
	if err != nil {
		return nil, err
	}
	b := &Box{session: session}
	if o.Record {
		b.recorder = newRecorder(session)
		session.OnStop = b.recorder.finish
	}
	if err := session.SetUp(ctx); err != nil {
		return nil, err
	}
	return b, nil
}

// Name returns the box's name.
func (b *Box) Name() string { return b.session.Box.Name }

// Keep makes the box run on after Close, until [Stop].
func (b *Box) Keep(ctx context.Context) error { return b.session.Keep(ctx) }

// Wait returns when the box has been stopped, or b has been closed.
func (b *Box) Wait() { b.session.Wait() }

// Close lets go of the box. If nobody else uses it, every process in it has
// ended when Close returns, its commits are back, and its containers stop a few seconds later.
// A Run that is under way ends with [ErrClosed]. Another Close returns what the first did.
func (b *Box) Close() error { return b.session.Close() }
