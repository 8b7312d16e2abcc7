//go:build linux

package watch

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// maxPath bounds the memory of a walk, and with that the descriptors that it holds.
const maxPath = 1024

var errHopeless = errors.New("too many folders, or a file system that others can change unseen")

const zfsMagic = 0x2fc12fc1

// localSystems are the file systems on which every change goes through this kernel.
var localSystems = []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic}

// A walk adds a watch to each folder of a tree.
type walk struct {
	queue, limit int
	paths        map[uint32]string
}

// add watches a folder before it lists it, so a subfolder is either listed or reported. It follows no symlink.
func (w *walk) add(parent int, name, path string) error {
	fd, err := unix.Openat(parent, name, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	dir := os.NewFile(uintptr(fd), fmt.Sprint("/proc/self/fd/", fd))
	defer dir.Close()
	var system unix.Statfs_t
	if len(w.paths) >= w.limit || len(path) > maxPath || unix.Fstatfs(fd, &system) != nil || !slices.Contains(localSystems, uint32(system.Type)) { //nolint:gosec // a magic number has 32 bits
		return errHopeless
	}
	watch, err := unix.InotifyAddWatch(w.queue, dir.Name(), changes)
	if err != nil {
		return err
	}
	w.paths[uint32(watch)] = path //nolint:gosec // never negative
	entries, err := dir.ReadDir(-1)
	for _, entry := range entries {
		// A box has another mount at the top's .git, and no hard link leads out of a mount.
		if err == nil && entry.IsDir() && (path != "" || entry.Name() != ".git") {
			err = w.add(fd, entry.Name(), path+entry.Name()+"/")
		}
	}
	return err
}
