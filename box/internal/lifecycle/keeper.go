//go:build linux

package lifecycle

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"box/box/internal/disk"
	"box/box/internal/ports"
	"box/box/internal/self"
	"box/box/internal/store"
)

// A box that is up may have no client. Its keeper is a process on the host that watches
// git and holds the ports in their place, and ends when the box does.
const (
	// keeperFile is in the box's state folder. The keeper holds a lock on it.
	keeperFile = "keeper"
	// looksPerProbe says how often the keeper checks for a box that died without box stop.
	looksPerProbe = 10
)

// startKeeper starts the box's keeper, unless it has one.
func (s *Session) startKeeper() {
	if disk.Held(s.Box.File(keeperFile)) {
		return
	}
	binary, err := self.Find()
	if err == nil {
		cmd := exec.Command(binary.Path, string(self.Keeper), s.Box.Name)
		cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
		if err = cmd.Start(); err == nil {
			go func() { _ = cmd.Wait() }()
		}
	}
	if err != nil {
		s.reporter.Tellf("git in %s keeps up with yours only while a command runs: %v", s.Box.Name, err)
	}
}

// RunKeeper plays [self.Keeper].
func RunKeeper(name string) error {
	closeInherited()
	b, err := store.Find(name)
	if err != nil {
		return err
	}
	self.GitFilter() // see gitWatch.look
	k := keeper{box: b}
	w, seen := gitWatch{box: b, wanted: b.StaysUp}, ""
	for looks := 0; ; looks++ {
		if now := disk.Version(b.File(store.RunningFile)); now != seen || looks%looksPerProbe == 0 {
			if onDuty, err := k.check(); !onDuty {
				return err
			}
			seen = now
		}
		time.Sleep(gitInterval)
		w.look()
	}
}

type keeper struct {
	box store.Box
	// resign gives up the lock on keeperFile and the ports' socket. It is nil until the keeper has them.
	resign func()
}

// check takes up the duty, or gives it up if the box is no longer up. It does so under the box's lock,
// where Keep looks for a keeper.
func (k *keeper) check() (onDuty bool, err error) {
	l, err := k.box.Lock(context.Background())
	if err != nil {
		return false, err
	}
	defer l.Unlock()
	switch {
	case k.resign != nil && !k.box.StaysUp():
		k.resign()
		return false, nil
	case k.resign != nil:
		return true, nil
	case !k.box.StaysUp() || disk.Held(k.box.File(keeperFile)):
		return false, nil
	}
	mark, err := disk.Hold(k.box.File(keeperFile))
	if err != nil {
		return false, err
	}
	closeSocket := ports.ServeKept(k.box)
	k.resign = func() {
		closeSocket()
		_ = mark.Close()
	}
	return true, nil
}

// closeInherited closes the descriptors that the user's shell left open, such as a pipe
// whose reader would wait for as long as the box is up. Go's own are all close-on-exec.
func closeInherited() {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > unix.Stderr && err == nil && flags&unix.FD_CLOEXEC == 0 {
			_ = unix.Close(fd)
		}
	}
}
