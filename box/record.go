//go:build linux

package box

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"box/box/internal/access"
	"box/box/internal/disk"
	"box/box/internal/guest"
	"box/box/internal/repos"
)

const stateFormat = 1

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
	// Mounted are the mounts at and within the project when it last started, each after those that it lies within.
	Mounted []projectMount `json:"mounted,omitempty"`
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
	// Rootless means that the containers are processes of the user's.
	Rootless   bool
	Containers []string
	Keys       guest.Keys
	HostPorts  []uint16
	ImageID    string
	ImageEnv   []string
	Image      imageFacts
	// Workspace is where lifecycle commands run.
	Workspace string
	Access    fileAccess   `json:",omitzero"`
	Seals     []repos.Seal `json:",omitempty"`
}

func newRunning(p *plan, img boxImage) *running {
	run := &running{HostPorts: p.hostPorts(), ImageID: img.ID, ImageEnv: img.Env, Image: img.imageFacts, Access: p.access, Seals: p.seals}
	_, _ = rand.Read(run.Keys.Host[:]) // never fails
	_, _ = rand.Read(run.Keys.Client[:])
	return run
}

var errNewerFormat = errors.New("written by a newer version of box")

func (s state) load() (*record, error) {
	// Without the lock, the box may be made or removed meanwhile. It is damaged
	// only if one folder was there both before and after its record was missed.
	folder, err := os.OpenFile(s.file(""), unix.O_PATH|unix.O_NOFOLLOW, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, s.notFound()
	}
	defer folder.Close()
	var rec record
	if err = readJSON(s.file(recordFile), &rec); err != nil && s.left(folder) {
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

// left reports whether folder is no longer the box's.
func (s state) left(folder *os.File) bool {
	was, err := folder.Stat()
	now, _ := os.Lstat(s.file(""))
	return err == nil && !os.SameFile(was, now)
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
