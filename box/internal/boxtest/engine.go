//go:build linux

package boxtest

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"box/box/internal/engine"
	"box/box/internal/guest"
	"box/box/internal/host"
)

// An Engine keeps containers and images in memory. It tests what box asks of
// an engine and how box takes failures. Only a real engine can test isolation.
type Engine struct {
	Name string
	// Rootful makes it an engine that runs as root.
	Rootful bool
	// Guest, if set, handles each command in a box. Then a box's two containers
	// run as goroutines until they are stopped. Otherwise every container exits at once.
	Guest func(*Process) guest.Exit
	// Unenforced makes each guest say that its cgroup has no limits.
	Unenforced bool
	// OnBuild, if set, is called for each build, and may fail it.
	OnBuild func(engine.BuildJob) error
	// Fail, if set, is called with each call's name and its container or image, and may return an error for it.
	Fail func(call, subject string) error
	// Print, if set, returns what a container writes.
	Print func(engine.Spec) string
	// Status is what every container exits with. Changed are the paths that each has changed.
	Status  int
	Changed []string
	// Local are the images that are here, and Remote those that can be pulled, by name. Symlinks are in all of them.
	Local, Remote map[string]engine.Image
	Symlinks      []string

	mu sync.Mutex
	// Specs holds the containers that exist, by id. Calls lists what was asked, as "CALL SUBJECT".
	Specs map[string]engine.Spec
	Calls []string
	// started holds the containers that run as goroutines, by id.
	started map[string]*container
}

// NewEngine returns an empty engine.
func NewEngine(name string) *Engine {
	return &Engine{
		Name: name, Local: map[string]engine.Image{}, Remote: map[string]engine.Image{},
		Specs: map[string]engine.Spec{}, started: map[string]*container{},
	}
}

// ImageID returns a well-formed id for the image with this name.
func ImageID(name string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(name))) }

// Install returns a context under which these are the only engines.
func Install(ctx context.Context, engines ...*Engine) context.Context {
	return host.WithEngines(ctx, func(name string) (engine.Engine, error) {
		for _, e := range engines {
			if e.Name == name && name == engine.Bubblewrap {
				return struct{ engine.Engine }{e}, e.call("connect", name, nil) // it has no images
			} else if e.Name == name {
				return e, e.call("connect", name, nil)
			}
		}
		return nil, engine.ErrNotInstalled
	})
}

// call logs a call, and runs do unless Fail stops it.
func (e *Engine) call(name, subject string, do func()) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.Calls = append(e.Calls, name+" "+subject)
	if e.Fail != nil {
		if err := e.Fail(name, subject); err != nil {
			return err
		}
	}
	if do != nil {
		do()
	}
	return nil
}

// Count returns how many calls began with prefix.
func (e *Engine) Count(prefix string) (n int) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, call := range e.Calls {
		if strings.HasPrefix(call, prefix) {
			n++
		}
	}
	return n
}

// Info implements [engine.Engine].
func (e *Engine) Info() engine.Info {
	return engine.Info{Name: e.Name, Version: "5.0", Rootless: !e.Rootful, UID: 1000, GID: 1000}
}

// Create implements [engine.Engine].
func (e *Engine) Create(_ context.Context, spec engine.Spec) (id string, err error) {
	err = e.call("create", spec.Name, func() {
		id = fmt.Sprint(spec.Name, "#", len(e.Calls))
		e.Specs[id] = spec
	})
	return id, err
}

// Start implements [engine.Engine].
func (e *Engine) Start(_ context.Context, id string) error {
	return e.call("start", id, func() {
		if e.Guest != nil {
			e.started[id] = e.run(e.Specs[id])
		}
	})
}

// Wait implements [engine.Engine].
func (e *Engine) Wait(ctx context.Context, id string) (int, error) {
	var c *container
	err := e.call("wait", id, func() { c = e.started[id] })
	if c != nil {
		select {
		case <-c.done:
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	return e.Status, err
}

// Output implements [engine.Engine].
func (e *Engine) Output(_ context.Context, id string) (text string, err error) {
	err = e.call("output", id, func() {
		if e.Print != nil {
			text = e.Print(e.Specs[id])
		}
	})
	return text, err
}

// Stop implements [engine.Engine].
func (e *Engine) Stop(_ context.Context, id string, _ time.Duration) error {
	return e.call("stop", id, func() { e.started[id].stop() })
}

// Remove implements [engine.Engine].
func (e *Engine) Remove(_ context.Context, id string) error {
	return e.call("remove", id, func() {
		e.started[id].stop()
		delete(e.Specs, id)
	})
}

// Crash ends every container, as a reboot would.
func (e *Engine) Crash() {
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, c := range e.started {
		c.stop()
	}
}

// List implements [engine.Engine].
func (e *Engine) List(_ context.Context, labels ...string) (found []engine.Container, err error) {
	err = e.call("list", "", func() {
		for id, spec := range e.Specs {
			if !slices.ContainsFunc(labels, func(label string) bool {
				key, value, _ := strings.Cut(label, "=")
				return spec.Labels[key] != value
			}) {
				found = append(found, engine.Container{ID: id, Labels: spec.Labels, Running: true})
			}
		}
	})
	return found, err
}

// Changes implements [engine.Engine].
func (e *Engine) Changes(_ context.Context, id string) ([]string, error) {
	return e.Changed, e.call("changes", id, nil)
}

// Lstat implements [engine.ImageEngine].
func (e *Engine) Lstat(_ context.Context, _, name string) (fs.FileMode, error) {
	if slices.Contains(e.Symlinks, name) {
		return fs.ModeSymlink, e.call("lstat", name, nil)
	}
	return fs.ModeDir, e.call("lstat", name, nil)
}

// Image implements [engine.ImageEngine].
func (e *Engine) Image(_ context.Context, ref string) (img engine.Image, err error) {
	if err = e.call("image", ref, func() { img = e.Local[ref] }); err == nil && img.ID == "" {
		err = engine.ErrNoImage
	}
	return img, err
}

// Inherited implements [engine.ImageEngine].
func (e *Engine) Inherited(context.Context, string) (engine.Inherited, error) {
	return engine.Inherited{}, nil
}

// Pull implements [engine.ImageEngine].
func (e *Engine) Pull(_ context.Context, ref string, _ func(string)) error {
	if _, ok := e.Remote[ref]; !ok {
		return errors.Join(e.call("pull", ref, nil), errors.New("manifest unknown"))
	}
	return e.call("pull", ref, func() { e.Local[ref] = e.Remote[ref] })
}

// Import implements [engine.ImageEngine].
func (e *Engine) Import(_ context.Context, tag string, _ io.Reader) error {
	return e.call("import", tag, func() { e.Local[tag] = engine.Image{ID: "empty"} })
}

// Build implements [engine.ImageEngine].
func (e *Engine) Build(_ context.Context, job engine.BuildJob) error {
	if e.OnBuild != nil {
		if err := e.OnBuild(job); err != nil {
			return err
		}
	}
	return e.call("build", job.Tag, func() { e.Local[job.Tag] = engine.Image{ID: ImageID(job.Tag)} })
}

// Images implements [engine.ImageEngine]. It takes every image to have the label.
func (e *Engine) Images(context.Context, string) (found []engine.StoredImage, err error) {
	err = e.call("images", "", func() {
		for tag, img := range e.Local {
			found = append(found, engine.StoredImage{ID: img.ID, Tags: []string{tag}})
		}
	})
	return found, err
}

// RemoveImage implements [engine.ImageEngine].
func (e *Engine) RemoveImage(_ context.Context, ref string) error {
	return e.call("rmi", ref, func() { delete(e.Local, ref) })
}

// DiskUsage implements [engine.ImageEngine]. Each image takes 100 bytes.
func (e *Engine) DiskUsage(context.Context) (size int64, err error) {
	err = e.call("usage", "", func() { size = 100 * int64(len(e.Local)) })
	return size, err
}
