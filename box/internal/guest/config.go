//go:build linux

package guest

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// Config is what the host tells a guest before it starts.
type Config struct {
	HostKey   Key
	ClientKey []byte
	Limits    Limits
	// Ports are the loopback ports that the proxy serves.
	Ports []uint16
	// TransparentPorts lead clients that know of no proxy to it. Only a build has any.
	TransparentPorts []uint16 `json:",omitzero"`
	// Scratch lists the tmpfs folders to empty when the last client leaves.
	Scratch []string
	Anchors []Anchor
	// Targets are the mount points. A guest ends with status 0 only if there is
	// no symlink on the way to one, so that its container is safe to start again.
	Targets []string
	// Borrows are applied in order, before the Seeds.
	Borrows []Borrow
	Seeds   []Seed
}

// An Anchor is a mount that must have landed where it was meant to. Engines
// follow an image's symlinks, which could otherwise steer the cover off .git.
type Anchor struct {
	Target string
	Inode  uint64
}

// NewAnchor returns the anchor for the host's source mounted at target.
func NewAnchor(source, target string) (Anchor, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(source, &stat); err != nil {
		return Anchor{}, &os.PathError{Op: "stat", Path: source, Err: err}
	}
	return Anchor{Target: target, Inode: stat.Ino}, nil
}

// A Seed is a file, or with no Content a folder, that the guest makes in the
// box's home if it is missing. The host never writes there itself.
type Seed struct{ Path, Content string }

// Prepare checks the mounts and furnishes the home.
func (c Config) Prepare() error {
	for _, want := range c.Anchors {
		if got, err := NewAnchor(want.Target, want.Target); err != nil || got != want || behindSymlink(want.Target) {
			return fmt.Errorf("%s is not mounted where it should be: the image has a symlink in its way", want.Target)
		}
	}
	// The home is the box's own to break, so nothing in it stops a start.
	for _, borrow := range c.Borrows {
		_ = borrow.apply()
	}
	for _, seed := range c.Seeds {
		_ = seed.plant()
	}
	return nil
}

func (c Config) checkTargets() error {
	if i := slices.IndexFunc(c.Targets, behindSymlink); i >= 0 {
		return fmt.Errorf("there is a symlink on the way to %s", c.Targets[i])
	}
	return nil
}

// behindSymlink is also true where a folder can't be searched.
func behindSymlink(path string) bool {
	for ; len(path) > 1; path = filepath.Dir(path) {
		if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 || errors.Is(err, fs.ErrPermission) {
			return true
		}
	}
	return false
}

func (s Seed) plant() error {
	if s.Content == "" {
		return os.MkdirAll(s.Path, 0o750)
	}
	if _, err := os.Lstat(s.Path); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(s.Path), 0o750); err != nil {
		return err
	}
	return os.WriteFile(s.Path, []byte(s.Content), 0o600)
}
