//go:build linux

package guest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"box/worktree/safefile"
)

const (
	// folderDepth is how deep real folders are created. It reaches where installers add files, such
	// as .local/lib/python3.12/site-packages. A deeper folder becomes one symlink.
	folderDepth = 4
	// A folder also becomes one symlink if it has more than folderEntries entries, or would take
	// the whole mirror over mirrorEntries.
	folderEntries = 1000
	mirrorEntries = 4000
	// maxEntries limits the work in folders that the box already has, which can't become symlinks.
	maxEntries = 20000

	// copyDepth is how deep files are copied instead of linked. It reaches the settings that tools
	// rewrite, such as .config/gh/config.yml.
	copyDepth   = 3
	maxCopySize = 256 << 10
	maxCopied   = 16 << 20
)

// A mirror holds the progress of recreating one Borrow's folder in the home.
type mirror struct {
	borrow  Borrow
	to      *os.Root
	loans   []loan // parents first
	queue   []listing
	entries int
	copied  int64
}

// A listing is a folder that exists in To, with the names that From has in it.
type listing struct {
	dir   string
	depth int // depth of the names, from 1
	names []string
}

// mirror recreates From in To, and returns the loans. It works breadth first, so that one huge
// subtree can't use up the limits before the shallow entries are done.
func (b Borrow) mirror(to *os.Root) []loan {
	m := &mirror{borrow: b, to: to}
	names, _ := m.list(".", maxEntries)
	m.enqueue(listing{".", 1, names})
	for i := 0; i < len(m.queue); i++ {
		l := m.queue[i]
		for _, name := range l.names {
			if !strings.HasPrefix(name, markFile) {
				m.add(filepath.Join(l.dir, name), l.depth)
			}
		}
	}
	return m.loans
}

// list returns at most limit names, and whether those are all.
func (m *mirror) list(dir string, limit int) (names []string, all bool) {
	f, err := os.Open(filepath.Join(m.borrow.From, dir))
	if err != nil {
		return nil, false
	}
	defer f.Close()
	limit = max(limit, 0)
	names, _ = f.Readdirnames(limit + 1)
	slices.Sort(names)
	return names[:min(len(names), limit)], len(names) <= limit
}

func (m *mirror) enqueue(l listing) {
	m.entries += len(l.names)
	m.queue = append(m.queue, l)
}

func (m *mirror) add(name string, depth int) {
	source := filepath.Join(m.borrow.From, name)
	info, err := os.Lstat(source)
	if err != nil || unix.Access(source, unix.R_OK) != nil || isMount(source) || !ownPath(m.borrow.To, name) {
		return
	}
	switch {
	case m.borrow.Shallow && !isFolder(source):
	case m.borrow.Shallow || info.Mode()&fs.ModeSymlink != 0:
		m.link(name)
	case info.IsDir():
		m.folder(name, depth, info.Mode())
	case !info.Mode().IsRegular():
	// Link a program instead of copying it, so that it finds its sibling files through its real
	// path.
	case depth > copyDepth, depth > 1 && info.Mode()&0o111 != 0, info.Size() > min(maxCopySize, maxCopied-m.copied):
		m.link(name)
	default:
		m.copy(name, info.Mode().Perm()|0o600)
	}
}

func (m *mirror) folder(name string, depth int, mode fs.FileMode) {
	// git refuses a repository whose HEAD is a symlink, so link .git as a whole.
	whole := strings.EqualFold(filepath.Base(name), ".git")
	if info, err := m.to.Lstat(name); err == nil && info.IsDir() && !whole {
		names, _ := m.list(name, maxEntries-m.entries)
		m.enqueue(listing{name, depth + 1, names})
		return
	}
	if !whole && depth <= folderDepth {
		names, all := m.list(name, min(folderEntries, mirrorEntries-m.entries))
		if all && m.to.Mkdir(name, mode.Perm()|0o700) == nil {
			m.loans = append(m.loans, loan{Name: name, Folder: true})
			m.enqueue(listing{name, depth + 1, names})
			return
		}
	}
	m.link(name)
}

// link creates a symlink to the image's file. Like copy, it also records a matching one left by an
// interrupted start.
func (m *mirror) link(name string) {
	l := loan{Name: name}
	if m.to.Symlink(filepath.Join(m.borrow.From, name), name) == nil || l.unchanged(m.to, m.borrow.From) {
		m.loans = append(m.loans, l)
	}
}

func (m *mirror) copy(name string, mode fs.FileMode) {
	data, err := safefile.ReadFile(filepath.Join(m.borrow.From, name), maxCopySize)
	if err != nil {
		return
	}
	m.copied += int64(len(data))
	l := loan{Name: name, Sum: sumOf(data, mode)}
	_, err = m.to.Lstat(name)
	if os.IsNotExist(err) && place(m.to, name, data, mode) == nil || l.unchanged(m.to, m.borrow.From) {
		m.loans = append(m.loans, l)
	}
}

// isMount reports whether path is a mount point, and so the host's rather than the image's. The
// project is mounted below From if the host's user has the same home path as the image's.
func isMount(path string) bool {
	var stat unix.Statx_t
	return unix.Statx(unix.AT_FDCWD, path, unix.AT_SYMLINK_NOFOLLOW, 0, &stat) == nil && stat.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
}

func sumOf(data []byte, mode fs.FileMode) string {
	return fmt.Sprintf("%o %x", mode.Perm(), sha256.Sum256(data))
}
