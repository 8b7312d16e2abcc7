package box

import (
	"context"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
)

// State is what a box is doing.
type State string

// The states. A box whose empty containers wait for a next command is Stopped.
const (
	Running State = "running"
	Stopped State = "stopped"
	Damaged State = "damaged"
)

// Info describes a box.
type Info struct {
	Name     string    `json:"name"`
	Project  string    `json:"project"`
	Engine   string    `json:"engine"`
	State    State     `json:"state"`
	LastUsed time.Time `json:"last_used,omitzero"`
	Branch   string    `json:"branch"`
	// Commits counts those that only the box has, and ChangedFiles the files
	// that differ from its last commit. Each is -1 if it can't be told.
	Commits      int `json:"commits"`
	ChangedFiles int `json:"changed_files"`
}

// Names returns the names of all boxes.
func Names() ([]string, error) {
	h, err := newHost()
	if err != nil {
		return nil, err
	}
	var names []string
	for _, s := range h.states() {
		names = append(names, s.name)
	}
	return names, nil
}

// List describes all boxes, damaged ones too. It needs no engine.
func List(ctx context.Context) ([]Info, error) {
	h, err := newHost()
	if err != nil {
		return nil, err
	}
	states := h.states()
	list := make([]Info, len(states))
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for i, s := range states {
		group.Go(func() error {
			list[i] = s.info(ctx)
			return ctx.Err()
		})
	}
	return list, group.Wait()
}

func (s state) info(ctx context.Context) Info {
	info := Info{Name: s.name, State: Damaged, LastUsed: s.lastUsed().UTC().Truncate(time.Second), Commits: -1, ChangedFiles: -1}
	rec, err := s.load()
	if err != nil {
		return info
	}
	info.Project, info.Engine, info.State = rec.Project, rec.Engine, Stopped
	if s.busy() {
		info.State = Running
	}
	if status, err := s.repo(rec).Status(ctx); err == nil {
		info.Branch, info.Commits, info.ChangedFiles = status.Branch, status.Commits, status.ChangedFiles
	}
	return info
}
