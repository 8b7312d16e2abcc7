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

// processes is the only caller of wait in the guest. As PID 1 the guest inherits every orphan, and
// two waiters would reap each other's children.
type processes struct {
	mu      sync.Mutex
	waiting map[int]chan<- ending
}

// An ending is how a process ended.
type ending struct {
	syscall.WaitStatus
	cpu time.Duration
	// peakMemory is the peak of the largest single process, however short-lived. It is 0 if that
	// was no more than the guest's own.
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

// commands lists the PIDs of the running commands and their session leaders.
func (p *processes) commands() []int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.waiting))
}

// A job is a running command.
type job struct {
	pid    int
	exited <-chan ending
	// leader is the PID of the session leader. If that is not the command itself, release ends it.
	leader  int
	release func()
}

// start runs a program in a new session. If terminal is not nil, it becomes the session's
// controlling terminal, and a separate process leads the session.
func (p *processes) start(path string, args []string, attr *syscall.ProcAttr, limits []rlimit, terminal *os.File) (job, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if terminal != nil {
		// If the leader can't start, go on without it. The program then only lacks /dev/tty.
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

// spawn starts a program that nobody waits for. A meter counts it as it counts an orphan.
func (p *processes) spawn(args []string, attr *syscall.ProcAttr, limits []rlimit) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err := forkExec(args[0], args, attr, limits)
	return err
}

// startWithLeader starts the program through a session leader. The leader gets the limits too,
// because the box's processes can trace it. The program inherits them.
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
		case <-time.After(stopGrace): // the leader has been suspended
			_ = syscall.Kill(j.leader, syscall.SIGKILL)
		}
	}
	return j, nil
}

// await returns a channel that receives pid's exit. p.mu must have been held since before the
// process started, so that reap can't miss it.
func (p *processes) await(pid int) <-chan ending {
	exited := make(chan ending, 1)
	p.waiting[pid] = exited
	return exited
}

// forkExec starts a program, and sets its rlimits while ptrace holds it at its first instruction.
// Setting them on the guest for the child to inherit could kill the guest.
func forkExec(path string, args []string, attr *syscall.ProcAttr, limits []rlimit) (int, error) {
	runtime.LockOSThread() // ptrace calls must come from one thread, and each thread has its own capabilities
	defer runtime.UnlockOSThread()

	if err := withholdCapabilities(); err != nil {
		return 0, err
	}
	attr.Sys.Ptrace = len(limits) > 0
	pid, err := syscall.ForkExec(path, args, attr)
	if attr.Sys.Ptrace && errors.Is(err, syscall.EPERM) {
		// ptrace is forbidden here, so the limits are set just after the program starts.
		attr.Sys.Ptrace = false
		pid, err = syscall.ForkExec(path, args, attr)
	}
	if err != nil {
		return 0, err
	}
	if attr.Sys.Ptrace {
		// If the child has exited, WNOWAIT leaves it for reap.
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

// killTree kills a command, every process in its session, and all their descendants.
func killTree(leader int) {
	doomed := map[int]bool{leader: true}
	_ = syscall.Kill(-leader, syscall.SIGSTOP)
	for grew := true; grew; {
		grew = false
		for _, pid := range otherProcesses() {
			if parent, session := lineage(pid); !doomed[pid] && (doomed[parent] || session == leader) {
				_ = syscall.Kill(pid, syscall.SIGSTOP) // so that it can't fork again
				doomed[pid], grew = true, true
			}
		}
	}
	for pid := range doomed {
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
}

func lineage(pid int) (parent, session int) {
	// The first four fields are the state, the parent, the process group and the session.
	if fields := statFields(pid); len(fields) > 3 {
		parent, _ = strconv.Atoi(string(fields[1]))
		session, _ = strconv.Atoi(string(fields[3]))
	}
	return parent, session
}
