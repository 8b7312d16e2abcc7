//go:build linux

package box

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"box/box/internal/engine"
)

// candidates returns the chosen engine, or else those with images, the preferred one first.
func candidates(chosen, preferred string) []string {
	switch {
	case chosen != "":
		return []string{chosen}
	case preferred == engine.Docker:
		return []string{engine.Docker, engine.Podman}
	}
	return []string{engine.Podman, engine.Docker}
}

// A search goes through engines until one is not at fault.
type search struct {
	*host
	reporter Reporter
	// faults leaves out the engines that are not installed.
	faults []string
	fix    string
}

// try calls use with each engine in turn. If none would do, found is false.
func (s *search) try(ctx context.Context, names []string, use func(engine.Engine) error) (found bool, err error) {
	for i, name := range names {
		e, err := s.connectEngine(ctx, name)
		if err == nil {
			if i > 0 && len(s.faults) > 0 {
				s.reporter.notice(fmt.Sprintf("%s; trying %s (see: box doctor)", strings.Join(s.faults, "; "), name))
			}
			err = use(e)
		}
		if _, isFault := errors.AsType[engineFault](err); !isFault || ctx.Err() != nil {
			return true, err
		}
		if !errors.Is(err, engine.ErrNotInstalled) {
			s.faults = append(s.faults, fmt.Sprintf("%s can't start a container: %s", name, s.system().Explain(name, err)))
			s.fix = cmp.Or(s.fix, s.system().Fix(name, err))
		}
	}
	return false, nil
}

// failure explains why none of the engines that were tried would do.
func (s *search) failure(names []string) error {
	switch {
	case len(s.faults) == 0:
		return problem("install it with: "+s.system().Fix(names[0], engine.ErrNotInstalled), "%s is not installed", strings.Join(names, " or "))
	case s.fix == "":
		return problem("look for the cause with: box doctor", "%s", strings.Join(s.faults, "; "))
	}
	return problem("box doctor has more; first try: "+s.fix, "%s", strings.Join(s.faults, "; "))
}

// withEngine calls use with each engine until one is not at fault.
func (h *host) withEngine(ctx context.Context, names []string, r Reporter, use func(engine.Engine) error) error {
	s := &search{host: h, reporter: r}
	if found, err := s.try(ctx, names, use); found {
		return err
	}
	return s.failure(names)
}
