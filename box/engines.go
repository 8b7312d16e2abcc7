package box

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"box/box/internal/engine"
)

// The labels of every container.
const (
	labelName  = "box.name"
	labelOwner = "box.owner"
	labelSpec  = "box.spec"
)

const connectTimeout = 90 * time.Second

// An engineFault means that an engine can't run any box, so another is worth trying.
type engineFault struct{ error }

func (f engineFault) Unwrap() error { return f.error }

func (h *host) connectEngine(ctx context.Context, name string) (engine.Engine, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	e, err := engine.Connect(ctx, name, engine.Host{LookPath: h.lookPath, Environ: h.environ})
	if err != nil {
		return nil, engineFault{err}
	}
	return e, nil
}

// withEngine calls use with the chosen engine, or else with each, the
// preferred one first, until one is not at fault.
func (h *host) withEngine(ctx context.Context, chosen, preferred string, r Reporter, use func(engine.Engine) error) error {
	names := engine.Names()
	if chosen != "" {
		names = []string{chosen}
	} else if i := slices.Index(names, preferred); i > 0 {
		names = slices.Concat(names[i:i+1], names[:i], names[i+1:])
	}
	var faults []string
	var fix string
	for _, name := range names {
		e, err := h.connectEngine(ctx, name)
		if err == nil {
			if len(faults) > 0 {
				r.notice(fmt.Sprintf("%s; trying %s (see: box doctor)", strings.Join(faults, "; "), name))
			}
			err = use(e)
		}
		if _, isFault := errors.AsType[engineFault](err); !isFault || ctx.Err() != nil {
			return err
		}
		if !errors.Is(err, engine.ErrNotInstalled) {
			faults = append(faults, fmt.Sprintf("%s can't start a container: %v", name, err))
			fix = cmp.Or(fix, h.system().Fix(name, err))
		}
	}
	switch {
	case len(faults) == 0:
		return problem("install it with: "+h.system().Fix(names[0], engine.ErrNotInstalled), "%s is not installed", strings.Join(names, " or "))
	case fix == "":
		return problem("look for the cause with: box doctor", "%s", strings.Join(faults, "; "))
	}
	return problem("box doctor has more; first try: "+fix, "%s", strings.Join(faults, "; "))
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

// probe starts a container like a proxy's, which asks the most of an engine.
func (h *host) probe(ctx context.Context, e engine.Engine) error {
	self, err := findSelf()
	if err != nil {
		return err
	}
	empty, err := emptyImage(ctx, e)
	if err != nil {
		return err
	}
	spec := self.as(roleProbe, empty.ID)
	spec.Online, spec.Labels = true, state{h, ".probe"}.labels()
	if _, err := runOnce(ctx, e, spec); err != nil {
		return engineFault{err}
	}
	return nil
}
