//go:build linux

package store

import (
	"box/box/internal/disk"
	"box/worktree/safefile"
)

const progressFile = "created.json"

// SetupProgress is how far a box has come with its create-time commands, such as postCreateCommand.
type SetupProgress struct {
	// Key is a digest of the commands and their image. Done counts those that have succeeded.
	Key  string
	Done int
	// Container is the id of the container that ran them, and Targets are its mount points. Files that
	// they wrote elsewhere are lost with that container, so any other must run them again.
	// Container is cleared once box has checked that they wrote no such file.
	Container string
	Targets   []string
}

// SetupProgress returns the zero value if there is no usable record.
func (b Box) SetupProgress() (p SetupProgress) {
	if disk.ReadJSON(b.File(SetupFolder, progressFile), &p) != nil || p.Done < 0 {
		return SetupProgress{}
	}
	return p
}

// SaveSetupProgress stores p.
func (b Box) SaveSetupProgress(p SetupProgress) error {
	return disk.WriteJSON(b.File(SetupFolder, progressFile), p, safefile.ReplaceDurably)
}
