//go:build linux

package repos

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"box/box/internal/disk"
	"box/box/internal/runs"
)

// Memory is what all of a user's boxes have learnt about one project. If it is
// lost, the clones that boxes made count as the user's.
type Memory struct {
	dir, project string
	runs         *runs.Runs // read on first use
}

// NewMemory keeps its files in dir.
func NewMemory(dir, project string) Memory { return Memory{dir, project, new(runs.Runs)} }

func (m Memory) file(kind, path string) string {
	return filepath.Join(m.dir, fmt.Sprintf("%s-%.8x", kind, sha256.Sum256([]byte(path))))
}

// RunsFile is where to record when a box could write the project.
func (m Memory) RunsFile() string { return m.file("runs", m.project) }

// madeByBox reports whether a box made the repository at dir, and the user has
// not configured it, committed in it or pulled since. It then stays an ordinary
// folder, which the next command can update or delete.
func (m Memory) madeByBox(dir string) bool {
	if *m.runs == nil {
		*m.runs = runs.Read(m.RunsFile())
	}
	if hasDotGit(dir) {
		dir += "/.git"
	}
	if st, err := runs.Stat(dir); err != nil || st.Btime == (unix.StatxTimestamp{}) || !m.runs.Cover(st.Btime) {
		return false
	}
	for _, name := range []string{"config", "logs/HEAD"} {
		if st, err := runs.Stat(dir + "/" + name); err == nil && !m.runs.Cover(st.Ctime) {
			return false
		}
	}
	return true
}

// known returns the repositories that the last search of root found.
func (m Memory) known(root string) []string {
	text, _ := os.ReadFile(m.file("found", root))
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == 0 })
}

func (m Memory) remember(root string, repositories []string) {
	if os.MkdirAll(m.dir, 0o700) == nil {
		_ = disk.Replace(m.file("found", root), []byte(strings.Join(repositories, "\x00"))) // the next search finds them again
	}
}
