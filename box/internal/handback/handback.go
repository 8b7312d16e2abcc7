//go:build linux

// Package handback gives the user the files that root in a box left in the user's folders.
//
// On the host, such a file belongs to a subordinate ID, and the user can neither change nor delete
// it. So this code runs in a container, as the user, with root's capabilities. It follows no symlink.
package handback

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// unmapped is how the kernel shows an ID of the host's that the container doesn't have. It is also
// the container's own "nobody".
const unmapped = 65534

// clockSlack allows for file systems that round their times down.
const clockSlack = 2 * time.Second

// A Job says which files to hand back.
type Job struct {
	// Since is when the box first had root. A file that has not changed since is not the box's doing,
	// and may belong to another of the user's containers. Nobody can set a file's time of change.
	Since time.Time
	// RootOnly leaves the files of other users, such as a database's, to the servers that may be using them.
	RootOnly bool
}

// Open returns a handle on a file or folder for [Job.Run]. It stays valid if a folder above is moved.
func Open(path string) (*os.File, error) { return os.OpenFile(path, unix.O_PATH, 0) }

// Run hands back top and everything below it. It goes on after an error, and returns the first.
func (j Job) Run(top *os.File) error {
	w := walk{job: j, uid: os.Getuid(), gid: os.Getgid()}
	w.visit(int(top.Fd()), top.Name())
	return w.err
}

// RunAll hands back everything in the mounts below dir. since is a time as in RFC 3339.
func RunAll(dir, since string) error {
	start, err := time.Parse(time.RFC3339, since)
	if err != nil {
		return err
	}
	mounts, _ := filepath.Glob(dir + "/*") // the pattern is valid
	for _, path := range mounts {
		top, openErr := Open(path)
		if err = cmp.Or(err, openErr); openErr == nil {
			err = cmp.Or(err, Job{Since: start}.Run(top), top.Close())
		}
	}
	return err
}

type walk struct {
	job      Job
	uid, gid int
	err      error
}

func (w *walk) note(path string, err error) {
	// The box could not have written to a read-only mount.
	if err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.EROFS) {
		w.err = cmp.Or(w.err, fmt.Errorf("%s: %w", path, err))
	}
}

// visit works on a descriptor, because the box's processes may be swapping names meanwhile.
func (w *walk) visit(fd int, path string) {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil {
		w.note(path, err)
		return
	}
	if w.isDue(&stat) {
		w.note(path, w.take(fd, &stat))
	}
	if !isFolder(&stat) {
		return
	}
	names, err := list(fd)
	if !errors.Is(err, unix.EACCES) || stat.Uid != unmapped { // what root can't read, it couldn't write
		w.note(path, err)
	}
	for _, name := range names {
		if unix.Fstatat(fd, name, &stat, unix.AT_SYMLINK_NOFOLLOW) == nil && !isFolder(&stat) && !w.isDue(&stat) {
			continue
		}
		child, err := unix.Openat(fd, name, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if w.note(path+"/"+name, err); err == nil {
			w.visit(child, path+"/"+name)
			_ = unix.Close(child)
		}
	}
}

func list(folder int) ([]string, error) {
	fd, err := unix.Openat(folder, ".", unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	f := os.NewFile(uintptr(fd), "")
	defer f.Close()
	return f.Readdirnames(-1)
}

func isFolder(stat *unix.Stat_t) bool { return stat.Mode&unix.S_IFMT == unix.S_IFDIR }

// privileges returns the bits that run a program as someone else. On a folder they do no such thing.
func privileges(stat *unix.Stat_t) uint32 {
	if isFolder(stat) {
		return 0
	}
	return stat.Mode & (unix.S_ISUID | unix.S_ISGID)
}

func (w *walk) isDue(stat *unix.Stat_t) bool {
	switch uid, gid := int(stat.Uid), int(stat.Gid); {
	case time.Unix(stat.Ctim.Unix()).Before(w.job.Since.Add(-clockSlack)):
		return false
	case privileges(stat) != 0:
		return true
	case w.job.RootOnly:
		return uid == 0 || uid == w.uid && gid == 0
	default:
		return uid != w.uid || gid != w.gid && gid != unmapped // the user's other groups are unmapped
	}
}

// take makes a file the user's. A change of owner also drops a program's file capabilities.
func (w *walk) take(fd int, stat *unix.Stat_t) error {
	err := unix.Fchownat(fd, "", w.uid, w.gid, unix.AT_EMPTY_PATH)
	if errors.Is(err, unix.EPERM) && stat.Gid == unmapped && w.changeGroupAs(int(stat.Uid), fd) == nil {
		err = unix.Fchownat(fd, "", w.uid, w.gid, unix.AT_EMPTY_PATH)
	}
	if errors.Is(err, unix.EPERM) && stat.Uid == unmapped {
		return nil // it belongs to another user of the host
	}
	mode := stat.Mode&^unix.S_IFMT&^privileges(stat) | 0o400
	if isFolder(stat) {
		mode |= 0o700
	}
	if err != nil || stat.Mode&unix.S_IFMT == unix.S_IFLNK {
		return err
	}
	return unix.Chmod(fmt.Sprint("/proc/self/fd/", fd), mode)
}

// changeGroupAs gives a file the user's group, in the name of its owner. A new file in a shared
// folder gets the folder's group. If that is unmapped, no capability applies to the file.
func (w *walk) changeGroupAs(owner, fd int) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread() // for good, so that the thread ends with this function
		err := unix.Setfsuid(owner)
		// A change of user resets the flag that keeps others from tracing the guest.
		done <- cmp.Or(unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0), err, unix.Fchownat(fd, "", -1, w.gid, unix.AT_EMPTY_PATH))
	}()
	return <-done
}
