//go:build linux

package box

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"box/box/internal/disk"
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

// retryPauses are the waits before the second and third try on one engine.
var retryPauses = []time.Duration{100 * time.Millisecond, 500 * time.Millisecond}

// A search goes through engines until one is not at fault.
type search struct {
	*host
	reporter Reporter
	// faults leaves out the engines that are not installed.
	faults []string
	fix    string
}

// try calls use with each engine in turn. If it could pass over all of them, found is false.
func (s *search) try(ctx context.Context, names []string, use func(engine.Engine) error) (found bool, err error) {
	for i, name := range names {
		announce := sync.OnceFunc(func() {
			if i > 0 && len(s.faults) > 0 {
				s.reporter.notice(fmt.Sprintf("%s; trying %s (see: box doctor)", strings.Join(s.faults, "; "), name))
			}
		})
		err := retryStart(ctx, func() error {
			e, err := s.connectEngine(ctx, name)
			if err != nil {
				return err
			}
			announce()
			return use(e)
		})
		if !isEngineFault(err) || ctx.Err() != nil {
			return true, err
		}
		if !errors.Is(err, engine.ErrNotInstalled) {
			s.faults = append(s.faults, fmt.Sprintf("%s can't start a container: %s", name, s.system().Explain(name, err)))
			s.fix = cmp.Or(s.fix, s.system().Fix(name, err))
		}
		if len(names) > 1 && !s.mayPassOver(name, err) {
			s.reporter.notice("the fault may pass, so box stays with " + name + "; --engine chooses another")
			return true, s.failure(names)
		}
	}
	return false, nil
}

// retryStart calls start again after a fault that may pass.
func retryStart(ctx context.Context, start func() error) error {
	err := start()
	for _, wait := range retryPauses {
		if !mayPass(err) || !pause(ctx, wait) {
			break
		}
		err = start()
	}
	return err
}

func mayPass(err error) bool {
	_, notStarted := errors.AsType[startFault](err)
	lasting := []error{engine.ErrNotInstalled, engine.ErrRemote, fs.ErrPermission, context.DeadlineExceeded}
	return (notStarted || isEngineFault(err)) && !slices.ContainsFunc(lasting, func(kind error) bool { return errors.Is(err, kind) })
}

// mayPassOver reports whether box may go on to the next engine, which is a weaker one.
// It may only if this engine is missing or was never set up. A crash, or a
// failure of an engine that has worked, may be over in a minute.
func (h *host) mayPassOver(name string, err error) bool {
	return errors.Is(err, engine.ErrNotInstalled) || errors.Is(err, engine.ErrRemote) || !errors.Is(err, engine.ErrLost) && !h.hasWorked(name)
}

// hasWorked reports whether markWorking was ever called with this name.
func (h *host) hasWorked(name string) bool { return disk.Version(h.workedFile(name)) != "" }

// markWorking records that an engine, or its cgroup limits, work on this machine.
func (h *host) markWorking(name string) {
	if !h.hasWorked(name) {
		writeCache(h.workedFile(name), time.Now())
	}
}

func (h *host) workedFile(name string) string { return filepath.Join(h.cacheDir, "worked", name) }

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
