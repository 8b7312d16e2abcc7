//go:build linux

package worktree

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var lfsKeys = []string{"filter.lfs.clean", "filter.lfs.smudge", "filter.lfs.process", "filter.lfs.required"}

var errPayloads = errors.New("the box has LFS payloads that the project lacks")

// lfsConfig lets the user's own LFS filter use the payloads that the host has.
func lfsConfig(user config, host *repository) config {
	c := user.only(lfsKeys...)
	if len(c) == 0 || host == nil {
		return nil
	}
	// The address outranks a branch's .lfsconfig, so nothing is downloaded.
	return append(c, setting{"lfs.storage", host.common.path("lfs")},
		setting{"lfs.url", "file://" + os.DevNull}, setting{"lfs.skipdownloaderrors", "true"})
}

// filterPath is the PATH for that filter, without what a box can write.
func (p Private) filterPath() string {
	dirs := slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool {
		physical, err := filepath.EvalSymlinks(dir)
		return err != nil || !filepath.IsAbs(dir) || within(dir, p.Project) || within(physical, p.Project) || within(physical, p.Dir)
	})
	return "PATH=" + strings.Join(append(dirs, "/usr/bin"), ":")
}

// checkPayloads returns errPayloads if the box has one that host, which may be nil, lacks.
func checkPayloads(box folder, host *repository) error {
	return box.walk("lfs/objects", func(name string, isDir bool) (bool, error) {
		if !isDir && (host == nil || !host.common.has(name)) {
			return false, errPayloads
		}
		return true, nil
	})
}
