//go:build linux

package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"box/devcontainer/jsonc"
	"box/worktree/safefile"
)

// readUserFile reads a settings file that the user named. Besides a regular
// file, that may be /dev/null or a shell's <(COMMAND).
func readUserFile(name string) ([]byte, error) {
	if info, err := os.Stat(name); err != nil || !isNull(info) && !isShellPipe(name) {
		return safefile.ReadFile(name, jsonc.MaxSize)
	}
	f, err := os.OpenFile(name, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := safefile.ReadAll(f, jsonc.MaxSize)
	if errors.Is(err, safefile.ErrTooLarge) {
		err = fmt.Errorf("%s is larger than %d MiB", name, jsonc.MaxSize>>20)
	}
	return text, err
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
