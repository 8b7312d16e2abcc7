//go:build linux

package settings

import (
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"box/devcontainer/jsonc"
	"box/worktree/safefile"
)

// readUserFile reads a settings file that the user named. Besides a regular
// file, that may be /dev/null or a shell's <(COMMAND). From a pipe, it reads
// just enough for jsonc.Parse to refuse one that is too long.
func readUserFile(name string) ([]byte, error) {
	if info, err := os.Stat(name); err != nil || !isNull(info) && !isShellPipe(name) {
		return safefile.ReadFile(name, jsonc.MaxSize)
	}
	f, err := os.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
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

// isShellPipe tells the pipe of a <(COMMAND) from a named pipe, which might never get a writer.
func isShellPipe(name string) bool {
	var stat unix.Statfs_t
	return unix.Statfs(name, &stat) == nil && stat.Type == unix.PIPEFS_MAGIC
}
