//go:build linux

package box

import (
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"box/devcontainer/jsonc"
	"box/worktree/bounded"
)

// readBounded reads a file that the user wrote. They may also give
// /dev/null, or a shell's pipe, of which it reads no more than jsonc.Parse needs to refuse it.
func readBounded(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !isNull(info) && !isShellPipe(path) {
		return bounded.ReadFile(path, jsonc.MaxSize)
	}
	f, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, jsonc.MaxSize+1))
}

func isNull(info fs.FileInfo) bool {
	null, err := os.Stat(os.DevNull)
	return err == nil && os.SameFile(info, null)
}

// isShellPipe is true of <(COMMAND).
func isShellPipe(path string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(path, &stat) == nil && stat.Type == unix.PIPEFS_MAGIC
}
