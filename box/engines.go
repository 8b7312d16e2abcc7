//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"box/box/internal/engine"
	"box/image"
)

// The labels of every container.
const (
	labelName  = "box.name"
	labelOwner = "box.owner"
	labelSpec  = "box.spec"
)

const connectTimeout = 90 * time.Second

// sandboxesFolder is beside the boxes' own, so that what has lost its box is still found.
const sandboxesFolder = ".bwrap"

// An engineFault means that an engine can't run any box, at least for now.
type engineFault struct{ error }

func (f engineFault) Unwrap() error { return f.error }

func isEngineFault(err error) bool {
	_, ok := errors.AsType[engineFault](err)
	return ok
}

// A startFault means that a box's own container did not start. Its image or
// mounts may be the cause, so it is worth another try, but not another engine.
type startFault struct{ error }

func (f startFault) Unwrap() error { return f.error }

func (h *host) connectEngine(ctx context.Context, name string) (engine.Engine, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	_, root := image.Empty()
	e, err := engine.Connect(ctx, name, engine.Host{LookPath: h.lookPath, Environ: h.environ, Sandboxes: filepath.Join(h.stateDir, sandboxesFolder), EmptyRoot: root})
	if err != nil {
		return nil, engineFault{err}
	}
	return e, nil
}

// owner tells this user's and this state folder's containers from all others.
func (h *host) owner() string { return fmt.Sprintf("%d-%s", os.Getuid(), digest(h.stateDir)) }

func (s state) labels() map[string]string {
	return map[string]string{labelName: s.name, labelOwner: s.owner()}
}

func (s state) containers(ctx context.Context, e engine.Engine) ([]engine.Container, error) {
	return e.List(ctx, labelName+"="+s.name, labelOwner+"="+s.owner())
}

// runOnce runs a container to its end and returns what it printed.
func runOnce(ctx context.Context, e engine.Engine, spec engine.Spec) (string, error) {
	// Not cancelled, or the container could be made with nobody to remove it.
	id, err := e.Create(context.WithoutCancel(ctx), spec)
	if err != nil {
		return "", err
	}
	defer func() { _ = e.Remove(context.WithoutCancel(ctx), id) }()
	if err := e.Start(ctx, id); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	status, err := e.Wait(ctx, id)
	if err != nil {
		return "", err
	}
	output, err := e.Output(ctx, id)
	if err == nil && status != 0 {
		err = fmt.Errorf("exit status %d: %s", status, output)
	}
	return output, err
}

// probe starts the kind of container that asks the most of an engine: a
// proxy's, or on bubblewrap a box's.
func (h *host) probe(ctx context.Context, e engine.Engine) error {
	self, err := findSelf()
	if err != nil {
		return err
	}
	spec := self.as(roleProbe, "")
	spec.Labels = state{h, ".probe"}.labels()
	if images, ok := e.(engine.ImageEngine); ok {
		empty, err := emptyImage(ctx, images)
		if err != nil {
			return err
		}
		spec.Image, spec.Online = empty.ID, true
	}
	if _, err := runOnce(ctx, e, spec); err != nil {
		return engineFault{err}
	}
	h.markWorking(e.Info().Name)
	return nil
}
