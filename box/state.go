//go:build linux

package box

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"box/box/internal/disk"
	"box/box/internal/sidecar"
	"box/worktree/lock"
)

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

func (s state) lock(ctx context.Context) (*lock.Lock, error) {
	held, err := lock.Folder(ctx, lock.Box, s.file(""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.notFound()
	}
	return held, err
}

// awaitBox locks a box without reading its record, which may be damaged.
func awaitBox(ctx context.Context, name string, r Reporter) (state, io.Closer, error) {
	s, err := findState(name)
	if err != nil {
		return s, nil, err
	}
	lock, err := s.lock(r.watchLocks(ctx))
	return s, lock, err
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
