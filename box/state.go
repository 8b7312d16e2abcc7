//go:build linux

package box

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"box/box/internal/access"
	"box/box/internal/disk"
	"box/box/internal/guest"
	"box/box/internal/sidecar"
)

const stateFormat = 1

// What a box's state folder holds, and who else sees it.
const (
	recordFile        = "box.json"
	runningFile       = "running.json"
	busyFile          = "busy"                  // held by each client
	logFile           = "network.log"           // the proxy writes it
	allowlistFile     = "policy/allowlist.json" // the proxy reads it
	socketsFolder     = "sockets"               // between the host and the proxy
	linkFolder        = "link"                  // between the proxy and the guest
	etcFolder         = "etc"                   // the box reads it
	emptyFolder       = "empty"                 // covers what the box must not see
	emptyFile         = "empty.txt"
	maskFolder        = "mask" // covers what the box must not read
	maskFile          = "mask.txt"
	homeFolder        = "home" // the box writes it
	repoFolder        = "repo" // package worktree's
	checkpointsFolder = "checkpoints"
	setupFolder       = "setup"
)

// A record is what lasts of a box.
type record struct {
	Format  int       `json:"format"`
	Project string    `json:"project"`
	Created time.Time `json:"created"`
	// Shared means that commands which name no box may use this one.
	Shared bool `json:"shared"`
	// Worktree means that the box has its own copy of the project's files.
	Worktree bool `json:"worktree"`
	// From is where that was to start, if not at HEAD.
	From string `json:"from,omitempty"`
	// Removing means that a removal was begun, past its checks.
	Removing bool `json:"removing,omitempty"`
	// Engine is where its containers are.
	Engine string `json:"engine"`
	// Images are the ids of the image that it last ran, and of those under it.
	Images []string `json:"images"`

	Saved    saved    `json:"saved"`
	Settings Settings `json:"settings"`
	// Started tells one start from the next, where a limit counts from it.
	Started time.Time `json:"started,omitzero"`
	// Grants come from Allow, and outlast changes of settings.
	Grants []string `json:"grants"`
	// Told holds the notices that the user has had.
	Told []string `json:"told"`
	// Hidden is what it could not read when it last ran. Searched stands for the paths last looked for in git's history.
	Hidden   []access.Place `json:"hidden,omitempty"`
	Searched string         `json:"searched,omitempty"`
}

// running describes the containers since their last start. It is lost without harm.
type running struct {
	// Shape changes when the containers must be restarted; Anchor when their view of the project is stale.
	Shape, Anchor string
	// Definition is the part of Shape that the devcontainer file decides.
	Definition string
	Targets    []string
	GitMounts  string
	Kept       bool
	Containers []string
	Keys       guest.Keys
	HostPorts  []uint16
	ImageID    string
	ImageEnv   []string
	Image      imageFacts
	// Workspace is where lifecycle commands run.
	Workspace string
	Access    fileAccess `json:",omitzero"`
}

func newRunning(p *plan, img boxImage) *running {
	run := &running{HostPorts: p.hostPorts(), ImageID: img.ID, ImageEnv: img.Env, Image: img.imageFacts, Access: p.access}
	_, _ = rand.Read(run.Keys.Host[:]) // never fails
	_, _ = rand.Read(run.Keys.Client[:])
	return run
}

// state is one box's folder.
type state struct {
	*host
	name string
}

func (h *host) state(name string) (state, error) { return state{h, name}, checkName(name) }

func findState(name string) (state, error) {
	h, err := newHost()
	if err != nil {
		return state{}, err
	}
	if checkName(name) != nil {
		return state{}, state{h, name}.notFound()
	}
	return state{h, name}, nil
}

func (h *host) states() (states []state) {
	entries, _ := os.ReadDir(h.stateDir)
	for _, entry := range entries {
		if s, err := h.state(entry.Name()); err == nil && entry.IsDir() {
			states = append(states, s)
		}
	}
	return states
}

func (s state) file(name string) string { return filepath.Join(s.stateDir, s.name, name) }

func (s state) exists() bool {
	_, err := os.Lstat(s.file(""))
	return !errors.Is(err, fs.ErrNotExist)
}

func (s state) notFound() error {
	return problem("list the boxes with: box ls", "%w: %s", ErrNotFound, s.name)
}

func (s state) lock(ctx context.Context) (io.Closer, error) {
	lock, err := disk.Lock(ctx, s.file(""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.notFound()
	}
	return lock, err
}

// await is lock for a user who is watching: a box holds it while it builds its image.
func (s state) await(ctx context.Context, r Reporter) (lock io.Closer, err error) {
	err = r.during("waiting for another command to start "+s.name, func(func(string)) error {
		lock, err = s.lock(ctx)
		return err
	})
	return lock, err
}

// locked calls use with the box's record, under its lock.
func (s state) locked(ctx context.Context, use func(*record) error) error {
	lock, err := s.lock(ctx)
	if err != nil {
		return err
	}
	defer lock.Close()
	rec, err := s.load()
	if err != nil {
		return err
	}
	return use(rec)
}

func (s state) checkProjectExists(rec *record) error {
	if _, err := os.Stat(rec.Project); err != nil {
		return problem("move it back, or remove the box with: box rm "+s.name, "the project of %s is no longer at %s", s.name, rec.Project)
	}
	return nil
}

var errNewerFormat = errors.New("written by a newer version of box")

func (s state) load() (*record, error) {
	var rec record
	err := readJSON(s.file(recordFile), &rec)
	if err != nil && !s.exists() {
		return nil, s.notFound()
	}
	switch {
	case rec.Format > stateFormat:
		return nil, problem("upgrade box", "%s was %w", s.name, errNewerFormat)
	case err == nil && (rec.Format != stateFormat || !filepath.IsAbs(rec.Project)):
		err = errors.New(recordFile + " is incomplete")
	case err == nil:
		return &rec, nil
	}
	return nil, problem(fmt.Sprintf("copy what you need from %s, then remove it with: box rm --force %s", s.salvage(), s.name), "%s is damaged: %w", s.name, err)
}

// salvage says where the work of a damaged box is.
func (s state) salvage() string {
	files := s.repo(&record{Worktree: true}).Files()
	if _, err := os.Stat(files); err == nil {
		return files + " and " + s.file(homeFolder)
	}
	return s.file(homeFolder)
}

func (s state) save(rec *record) error {
	return writeJSON(s.file(recordFile), rec, disk.ReplaceDurably)
}

// running returns nil for a box that has been stopped.
func (s state) running() *running {
	var r running
	if readJSON(s.file(runningFile), &r) != nil {
		return nil
	}
	return &r
}

func (s state) saveRunning(r *running) error { return writeJSON(s.file(runningFile), r, disk.Replace) }

// busy reports whether the box has a command or was told to stay up. One that
// only waits for its next command is not busy.
func (s state) busy() bool {
	r := s.running()
	return r != nil && (disk.Held(s.file(busyFile)) || r.Kept && sidecar.Running(s.file(socketsFolder)))
}

func (s state) lastUsed() time.Time {
	info, err := os.Stat(s.file(busyFile))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
