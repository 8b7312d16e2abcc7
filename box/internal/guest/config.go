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
	// TransparentPorts lead to the proxy, for clients that aren't configured to use one. Only a
	// build's network has any.
	TransparentPorts []uint16 `json:",omitzero"`
	// Scratch lists the tmpfs folders to empty when the last client leaves.
	Scratch []string
	Anchors []Anchor
	// Targets are the mount points. The guest exits 0 only if none of their paths has a symlink,
	// which means that its container is safe to start again.
	Targets []string
	// Borrows are applied in order, before the Seeds.
	Borrows []Borrow
	Seeds   []Seed
	// Root is nil unless the box has sudo.
	Root *Root `json:",omitzero"`
}

// An Anchor identifies a mount whose position the guest verifies. Engines follow an image's
// symlinks, which could otherwise redirect the mount that covers .git.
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

// A Seed is a file that the guest creates in the box's home if it is missing. With no Content it is
// a folder. The host never writes to the home itself.
type Seed struct{ Path, Content string }

// Prepare checks the mounts and sets up the box's home.
func (c Config) Prepare() error {
	for _, want := range c.Anchors {
		if got, err := NewAnchor(want.Target, want.Target); err != nil || got != want || behindSymlink(want.Target) {
			return fmt.Errorf("%s is not mounted where it should be: the image has a symlink in its way", want.Target)
		}
	}
	// Ignore errors: a box can break its own home, and that must not stop it from starting.
	for _, borrow := range c.Borrows {
		_ = borrow.apply()
	}
	for _, seed := range c.Seeds {
		_ = seed.plant()
	}
	if c.Root != nil {
		c.Root.prepare()
	}
	return nil
}

// CheckTargets fails if a container with these mount points is not safe to start.
func (c Config) CheckTargets() error {
	if i := slices.IndexFunc(c.Targets, behindSymlink); i >= 0 {
		return fmt.Errorf("there is a symlink on the way to %s", c.Targets[i])
	}
	if c.Root != nil {
		return c.checkLoader()
	}
	return nil
}

// behindSymlink reports whether path or a parent is a symlink. It is also true if a parent can't be
// searched.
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
