//go:build linux

// Package watch tells whether anything below a folder has changed, without looking at its files.
//
// It says only "nothing has changed" or "something may have". To name the changed files it would have
// to know every hard link, since the kernel reports a write only in the folder through which it came.
// For the same reason it watches the folders that git ignores too.
//
// It misses a write through a file that was opened before the first [Folder.Mark], and through a hard link
// outside the folder. Package checkpoint allows for both.
package watch

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"sync"

	"golang.org/x/sys/unix"
)

const (
	changes = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
	// After one of these events, there may be a folder that has no watch.
	newFolders = unix.IN_ISDIR | unix.IN_Q_OVERFLOW | unix.IN_IGNORED | unix.IN_UNMOUNT | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF
)

// A Folder is watched from the first call of Mark until the process ends. It uses no
// CPU time between calls, because the events wait in the kernel's queue.
type Folder struct {
	Path string

	// mu is held while the watches are being added.
	mu sync.Mutex
	// queue is inotify's descriptor, or 0. As an os.File it would wake this process for each event.
	queue int
	// complete means that every folder has a watch.
	complete bool
	// hopeless means that this machine can't watch the folder at all.
	hopeless bool
	mark     string
}

// Mark returns the same text as last time only if nothing has changed since. It returns "" if it can't tell.
// It never waits: if folders have come or gone, it adds the watches in the background.
func (f *Folder) Mark() string {
	if !f.mu.TryLock() {
		return ""
	}
	events := f.drain()
	if !f.hopeless && (f.queue == 0 || events&newFolders != 0) {
		go func() {
			defer f.mu.Unlock()
			f.renew()
		}()
		return ""
	}
	defer f.mu.Unlock()
	if events != 0 {
		f.mark = rand.Text()
	}
	if !f.complete {
		return ""
	}
	return f.mark
}

// drain empties the queue, and returns the union of its events' masks.
func (f *Folder) drain() (events uint32) {
	if f.queue == 0 {
		return 0
	}
	var buffer [16 << 10]byte
	// The bound is for a box that writes faster than this reads.
	for range 1024 {
		n, err := unix.Read(f.queue, buffer[:])
		if err == unix.EAGAIN {
			return events
		} else if err != nil {
			break
		}
		// An inotify_event has its mask at 4, and the length of the name that follows it at 12.
		for at := 0; at < n; at += unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(buffer[at+12:])) {
			events |= binary.NativeEndian.Uint32(buffer[at+4:])
		}
	}
	return unix.IN_Q_OVERFLOW
}

func (f *Folder) renew() {
	f.close()
	queue, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return
	}
	w := walk{queue: queue, left: allowance()}
	err = w.add(unix.AT_FDCWD, f.Path, 0)
	f.queue, f.complete, f.mark = queue, err == nil, rand.Text()
	// After any other error the watches stay, so that the next change to a folder leads to another try.
	if f.hopeless = errors.Is(err, errHopeless) || errors.Is(err, unix.ENOSPC); f.hopeless {
		f.close()
	}
}

func (f *Folder) close() {
	if f.queue != 0 {
		_ = unix.Close(f.queue)
	}
	f.queue, f.complete = 0, false
}

// allowance is how many folders one box may watch. The rest of the user's limit is left for editors.
func allowance() int {
	var limit int
	text, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches")
	_, _ = fmt.Sscan(string(text), &limit)
	return limit / 4
}
