//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"os"

	"box/box/internal/engine"
	"box/box/internal/host"
	"box/box/internal/runtime"
	"box/box/internal/settings"
	"box/box/internal/store"
	"box/image"
)

// Health is the outcome of one check.
type Health string

// The outcomes. Boxes start in spite of a Warning.
const (
	Healthy Health = "ok"
	Warning Health = "warning"
	Failing Health = "problem"
)

// A Finding is one thing that [Doctor] looked at.
type Finding struct {
	Name   string
	Health Health
	Detail string
	// Fix is a command, or empty.
	Fix string
}

// A Diagnosis is all that [Doctor] found.
type Diagnosis struct {
	Findings []Finding
	// Engine is the one that boxes would use. It is empty if none would start.
	Engine string
}

// Doctor checks this machine, and starts a container on each engine. If chosen or the
// user's settings name an engine, it checks only that one.
func Doctor(ctx context.Context, chosen string) (Diagnosis, error) {
	h, err := store.NewHost()
	if err != nil {
		return Diagnosis{}, err
	}
	if _, err := settings.Clean(settings.Settings{Engine: chosen}, "", ""); err != nil {
		return Diagnosis{}, err
	}
	runtime.ForgetFaults(h) // so that the next box tries every engine again
	var d Diagnosis
	r, settingsErr := store.Resolve(ctx, settings.Input{Dir: "/", Flags: settings.Settings{Engine: chosen, Devcontainer: NoDevcontainer}})
	if settingsErr != nil {
		d.add("settings", Failing, settingsErr.Error(), "box config")
	} else {
		chosen = r.Settings.Engine
	}
	if _, err := h.LookPath("git"); err != nil {
		d.add("git", Warning, "not installed, so boxes get no git identity", h.System().Install("git"))
	}
	stuck := false // an engine failed in a way that keeps box from trying the next one
	for _, name := range engine.Names() {
		if chosen == "" || chosen == name {
			err := d.examine(ctx, h, name, chosen == name)
			stuck = stuck || err != nil && d.Engine == "" && !runtime.MaySkip(h, name, err)
		}
	}
	if stuck && d.Engine != "" {
		d.add("engine", Failing, "box won't move to "+d.Engine+" by itself, as the fault above may pass", "export BOX_ENGINE="+d.Engine)
	}
	if settingsErr != nil || stuck {
		d.Engine = ""
	}
	return d, context.Cause(ctx)
}

func (d *Diagnosis) add(name string, health Health, detail, fix string) {
	d.Findings = append(d.Findings, Finding{name, health, detail, fix})
}

// examine returns why the engine can't start a container, or nil if it can.
func (d *Diagnosis) examine(ctx context.Context, h *host.Host, name string, chosen bool) error {
	system := h.System()
	e, err := runtime.Connect(ctx, h, name)
	if errors.Is(err, engine.ErrNotInstalled) {
		if name == engine.Podman || chosen || name == engine.Bubblewrap && d.Engine == "" {
			d.add(name, Failing, err.Error(), system.Fix(name, err))
		}
		return err
	}
	if err == nil {
		err = runtime.Probe(ctx, h, e)
	}
	switch {
	case err != nil && d.Engine != "":
		d.add(name, Warning, "not needed, and can't start a container: "+system.Explain(name, err), system.Fix(name, err))
	case err != nil:
		d.add(name, Failing, "can't start a container: "+system.Explain(name, err), system.Fix(name, err))
	case e.Info().Rootless:
		d.add(name, Healthy, e.Info().Version+", rootless", "")
	case name != engine.Docker && os.Getuid() == 0:
		d.add(name, Warning, e.Info().Version+", as root, so an escape would be root; run box as an ordinary user", "")
	default:
		d.add(name, Warning, e.Info().Version+", as root, so an escape would be root; rootless Podman is safer", "")
	}
	if name == engine.Podman {
		d.addPrerequisites(err == nil, system.Prerequisites()...)
	}
	if err == nil && d.Engine == "" {
		d.Engine = name
		d.addImage(ctx, system, e)
		if p := system.Lingering(); e.Info().Rootless && p.Problem != "" {
			d.addPrerequisites(true, p)
		}
	}
	return err
}

func (d *Diagnosis) addImage(ctx context.Context, system engine.System, e engine.Engine) {
	images, ok := e.(engine.ImageEngine)
	if !ok {
		d.add("images", Warning, "bwrap has none, so boxes use this machine's tools", "")
		if !system.LimitsBubblewrap() {
			d.add("limits", Warning, "no systemd of yours gives bwrap a cgroup, so --memory and --pids are rlimits and --cpus is not enforced", "")
		}
	} else if _, err := images.Image(ctx, image.BaseTag()); err != nil {
		d.add("base image", Warning, fmt.Sprintf("%s is not built", image.BaseTag()), "box build")
	} else {
		d.add("base image", Healthy, image.BaseTag(), "")
	}
}

func (d *Diagnosis) addPrerequisites(works bool, prerequisites ...engine.Prerequisite) {
	for _, p := range prerequisites {
		switch {
		case p.Problem == "":
			d.add(p.Name, Healthy, "", "")
		case p.Optional || works:
			d.add(p.Name, Warning, p.Problem, p.Fix)
		default:
			d.add(p.Name, Failing, p.Problem, p.Fix)
		}
	}
}
