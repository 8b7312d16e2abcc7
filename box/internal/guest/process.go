//go:build linux

package guest

import (
	"errors"
	"io"
	"maps"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"box/box/internal/leader"
)

// processes is the guest's one caller of wait: as PID 1 it inherits every
// orphan, and two waiters would take each other's children.
type processes struct {
	mu      sync.Mutex
	waiting map[int]chan<- ending
}

// An ending is how a process ended.
type ending struct {
	syscall.WaitStatus
	cpu time.Duration
	// peakMemory is that of its largest process, however briefly that lived, or 0 if that was small.
	peakMemory int64
}

func newProcesses() *processes {
	p := &processes{waiting: map[int]chan<- ending{}}
	children := make(chan os.Signal, 1)
	signal.Notify(children, syscall.SIGCHLD)
	go func() {
		for range children {
			p.reap()
		}
	}()
	return p
}

func (p *processes) reap() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		var status syscall.WaitStatus
		var used syscall.Rusage
		pid, _ := syscall.Wait4(-1, &status, syscall.WNOHANG, &used)
		if pid <= 0 {
			return
		}
		if exited, ok := p.waiting[pid]; ok {
			end := ending{WaitStatus: status, cpu: time.Duration(used.Utime.Nano() + used.Stime.Nano())}
			if peak := used.Maxrss << 10; peak > ownPeak() {
				end.peakMemory = peak
			}
			exited <- end
			delete(p.waiting, pid)
		}
	}
}

// commands lists those that run.
func (p *processes) commands() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.waiting))
}

// A job is a command that runs.
type job struct {
	pid    int
	exited <-chan ending
	// leader leads the session. Release ends it, if it is not the command.
	leader  int
	release func()
}

// start runs a program in a new session. If terminal is not nil, the session
// has that as its controlling terminal, and a leader apart from the program.
func (p *processes) start(path string, args []string, attr *syscall.ProcAttr, limits []rlimit, terminal *os.File) (job, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if terminal != nil {
		// Without a leader, the program only lacks /dev/tty.
		if j, err := p.startWithLeader(path, args, attr, limits, terminal); !errors.Is(err, leader.ErrNoLeader) {
			return j, err
		}
	}
	pid, err := forkExec(path, args, attr, limits)
	if err != nil {
		return job{}, err
	}
	return job{pid: pid, exited: p.await(pid), leader: pid, release: func() {}}, nil
}

// startWithLeader puts the limits on the leader, which the box's processes can trace. The program inherits them.
func (p *processes) startWithLeader(path string, args []string, attr *syscall.ProcAttr, limits []rlimit, terminal *os.File) (j job, err error) {
	var link io.Closer
	j.pid, link, err = leader.Start(func(path string, args []string, attr *syscall.ProcAttr) (_ int, err error) {
		j.leader, err = forkExec(path, args, attr, limits)
		return j.leader, err
	}, path, args, attr, terminal.Fd())
	if err != nil {
		return job{}, err
	}
	gone := p.await(j.leader)
	j.exited, j.release = p.await(j.pid), func() {
		_ = link.Close()
		select {
		case <-gone:
		case <-time.After(stopGrace): // something has stopped it
			_ = syscall.Kill(j.leader, syscall.SIGKILL)
		}
	}
	return j, nil
}

// await needs p.mu to have been held since before the process started.
func (p *processes) await(pid int) <-chan ending {
	exited := make(chan ending, 1)
	p.waiting[pid] = exited
	return exited
}

// forkExec sets the limits while the child is held at its first instruction.
// Set on the guest and inherited, they could kill the guest itself.
func forkExec(path string, args []string, attr *syscall.ProcAttr, limits []rlimit) (int, error) {
	runtime.LockOSThread() // a tracer is a thread
	defer runtime.UnlockOSThread()

	attr.Sys.Ptrace = len(limits) > 0
	pid, err := syscall.ForkExec(path, args, attr)
	if attr.Sys.Ptrace && errors.Is(err, syscall.EPERM) {
		// Tracing is forbidden here, so the limits come a moment late.
		attr.Sys.Ptrace = false
		pid, err = syscall.ForkExec(path, args, attr)
	}
	if err != nil {
		return 0, err
	}
	if attr.Sys.Ptrace {
		// WNOWAIT leaves an exit, should there be one, to the reaper.
		for err = syscall.EINTR; errors.Is(err, syscall.EINTR); {
			err = unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WSTOPPED|unix.WEXITED|unix.WNOWAIT, nil)
		}
		defer func() { _ = syscall.PtraceDetach(pid) }()
	}
	for _, limit := range limits {
		if err := limit.apply(pid); err != nil && !errors.Is(err, syscall.ESRCH) {
			_ = syscall.Kill(pid, syscall.SIGKILL)
			return 0, err
		}
	}
	return pid, nil
}

// killTree kills a command, all in its session, and all that descend from those.
func killTree(leader int) {
	doomed := map[int]bool{leader: true}
	_ = syscall.Kill(-leader, syscall.SIGSTOP)
	for grew := true; grew; {
		grew = false
		for _, pid := range otherProcesses() {
			if parent, session := lineage(pid); !doomed[pid] && (doomed[parent] || session == leader) {
				_ = syscall.Kill(pid, syscall.SIGSTOP) // so that it makes no more
				doomed[pid], grew = true, true
			}
		}
	}
	for pid := range doomed {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

func lineage(pid int) (parent, session int) {
	// The state, the parent, the group and the session come first.
	if fields := statFields(pid); len(fields) > 3 {
		parent, _ = strconv.Atoi(string(fields[1]))
		session, _ = strconv.Atoi(string(fields[3]))
	}
	return parent, session
}
