//go:build linux

package box

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"box/box/internal/engine"
	"box/box/internal/guest"
	"box/image"
)

// readyTimeout is from the start of both containers to the guest's answer.
const readyTimeout = 30 * time.Second

// start brings up the box's containers, on the first engine that can.
func (c *claim) start(ctx context.Context, p *plan) (client *guest.Client, run *running, err error) {
	self, err := findSelf()
	if err != nil {
		return nil, nil, err
	}
	if err := os.RemoveAll(c.file(runningFile)); err != nil {
		return nil, nil, err
	}
	var l *launch
	err = c.onBestEngine(ctx, p, func(e engine.Engine) (err error) {
		l = &launch{claim: c, plan: p, engine: e, self: self}
		client, run, err = l.run(ctx)
		return err
	})
	if _, notStarted := errors.AsType[startFault](err); !notStarted || l == nil {
		return client, run, err
	}
	if err := c.unlessCgroupsAreMissing(l.engine.Info(), err); err != nil {
		return nil, nil, err
	}
	// The guest will see that the limits are missing, set rlimits, and have it said.
	l.noCgroup = true
	return l.run(ctx)
}

// cgroupMark is the name under which markWorking records that an engine has set limits.
func cgroupMark(info engine.Info) string { return info.Name + "-cgroup" }

// unlessCgroupsAreMissing returns the error of a failed start, or nil if it
// comes from cgroup limits that have never worked here.
func (h *host) unlessCgroupsAreMissing(info engine.Info, err error) error {
	switch {
	case !info.Rootless || !strings.Contains(err.Error(), "cgroup"):
		return err
	case h.hasWorked(cgroupMark(info)):
		return withHint(err, "cgroup limits have worked here, and may need a login session, which su and cron lack; to accept rlimits instead, delete "+h.workedFile(cgroupMark(info)))
	}
	return nil
}

// A launch is one attempt to start a box on one engine.
type launch struct {
	*claim
	plan   *plan
	engine engine.Engine
	self   binary
	// noCgroup asks the engine for no limits.
	noCgroup bool
}

func (l *launch) run(ctx context.Context) (*guest.Client, *running, error) {
	info := l.engine.Info()
	passed, err := l.passGPU(ctx, l.plan, l.engine)
	if err != nil {
		return nil, nil, err
	}
	images, hasImages := l.engine.(engine.ImageEngine)
	img, err := (&maker{host: l.host, plan: l.plan, engine: images, self: l.self, box: l.claim}).make(ctx)
	if err == nil {
		err = l.plan.consent.settle(ctx, img.Asks)
	}
	if err != nil {
		return nil, nil, err
	}
	if l.rec.Engine != "" && l.rec.Engine != info.Name {
		_ = l.removeContainers(ctx, l.rec.Engine) // if that engine is broken, RemoveAll finds them later
	}
	// Saved first, so that Remove knows where to look whatever happens next.
	l.rec.Engine, l.rec.Images = info.Name, img.uses
	if err := l.save(l.rec); err != nil {
		return nil, nil, err
	}

	run := newRunning(l.plan, img)
	workspace, _ := l.plan.workspace(l.plan.outerMounts(img))
	run.Rootless = info.Rootless
	run.Definition = l.plan.definitionShape()
	run.Shape, run.Anchor, run.GitMounts, run.Workspace = l.shape(l.plan), anchor(l.plan.files), digest(l.plan.git.Mounts), workspace.Folder
	specs := l.specs(l.plan, info, l.self, img, passed)
	specs.box.Mounts = sealSubmounts(specs.box.Mounts, hostMountPoints())
	l.rec.Mounted = l.plan.projectMounts(specs.box.Mounts)
	if run.Targets = targets(specs.box); !img.Host && img.Name != image.BaseTag() {
		if err := l.checkImagePaths(ctx, images, img, run.Targets); err != nil {
			return nil, nil, err
		}
	}
	if err := errors.Join(l.writeEtc(info, run, workspace.Mount), l.publish(ctx, l.rec, run, l.plan.sources)); err != nil {
		return nil, nil, err
	}

	if l.noCgroup {
		specs.box.Limits = engine.Limits{}
	}
	var client *guest.Client
	err = l.plan.Reporter.during("starting "+l.name, func(func(string)) error {
		client, err = l.bringUp(ctx, specs, run)
		return err
	})
	if err != nil && !hasImages && ctx.Err() == nil {
		// Only a second, bare sandbox tells whether the fault is bubblewrap's.
		err = cmp.Or(l.probe(ctx, l.engine), err)
	}
	if err != nil {
		return nil, nil, err
	}
	l.markWorking(info.Name)
	if client.Enforced.Memory {
		l.markWorking(cgroupMark(info))
	}
	switch {
	case info.Rootless:
	case hasImages:
		l.tell(l.plan.Reporter, info.Name+" runs as root here, so an escape from this box would be root; rootless Podman is safer")
	default:
		l.tell(l.plan.Reporter, info.Name+" runs as root here, so an escape from this box would be root, and --pids does not hold; run box as an ordinary user")
	}
	return client, run, nil
}

// bringUp starts both containers side by side, and removes them if that fails.
func (l *launch) bringUp(ctx context.Context, specs boxSpecs, run *running) (client *guest.Client, err error) {
	// An engine finishes a call that is cancelled, so wait for it and then undo it.
	whole := context.WithoutCancel(ctx)
	defer func() {
		if err != nil {
			_ = l.removeFrom(whole, l.engine)
		}
	}()
	old, err := l.containers(ctx, l.engine)
	if err != nil {
		return nil, engineFault{err}
	}
	pair := []engine.Spec{specs.box, specs.proxy}
	if run.Containers, err = l.reuse(whole, old, pair); err != nil {
		return nil, err
	}
	steps := []func(int) error{
		func(i int) (err error) {
			if run.Containers[i] == "" {
				run.Containers[i], err = l.create(whole, pair[i])
			}
			return err
		},
		func(i int) error { return l.engine.Start(whole, run.Containers[i]) },
	}
	for _, step := range steps {
		errs := inParallel(len(pair), step)
		switch boxErr, proxyErr := errs[0], errs[1]; {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case proxyErr != nil: // nothing of the user's goes into the proxy
			return nil, engineFault{proxyErr}
		case errors.Is(boxErr, engine.ErrLost):
			return nil, engineFault{boxErr}
		case boxErr != nil:
			return nil, startFault{problem(startHint, "%s did not start: %w", l.name, boxErr)}
		}
	}
	if client, err = l.await(ctx, run); err != nil {
		return nil, err
	}
	return client, l.saveRunning(run)
}

const startHint = "check the image and the mounts; box doctor checks the engine"

func (l *launch) create(ctx context.Context, spec engine.Spec) (string, error) {
	id, err := l.engine.Create(ctx, spec)
	if errors.Is(err, engine.ErrNameTaken) {
		// By a box of another state folder. Containers are found by label anyway.
		spec.Name += "." + l.owner()
		return l.engine.Create(ctx, spec)
	}
	return id, err
}

// await connects to the guest as soon as it listens, or says why it never will.
func (l *launch) await(ctx context.Context, run *running) (*guest.Client, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	defer time.AfterFunc(readyTimeout, func() { fail(problem(startHint, "%s did not answer", l.name)) }).Stop()
	for _, id := range run.Containers {
		// Late, to keep these calls off the path of a start that works.
		defer time.AfterFunc(300*time.Millisecond, func() {
			if status, err := l.engine.Wait(ctx, id); err == nil {
				output, _ := l.engine.Output(ctx, id)
				fail(withHint(fmt.Errorf("%s stopped as it started, with status %d: %s", l.name, status, output), startHint))
			}
		}).Stop()
	}
	for {
		if client, err := l.connect(ctx, run, l.plan, false, true); err == nil {
			return client, nil
		}
		if !pause(ctx, time.Millisecond) {
			return nil, context.Cause(ctx)
		}
	}
}

func inParallel(n int, do func(i int) error) []error {
	errs := make([]error, n)
	var wg sync.WaitGroup
	for i := 1; i < n; i++ {
		wg.Go(func() { errs[i] = do(i) })
	}
	if n > 0 {
		errs[0] = do(0) // without waiting for a core: a box takes longer to start than its proxy
	}
	wg.Wait()
	return errs
}
