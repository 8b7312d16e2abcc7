//go:build linux

package guest

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"
)

// Nothing in a devcontainer.json says whether a command will end. One that installs or
// compiles keeps the processor or the proxy busy until it does. A server soon has nothing to do.
const (
	idleInterval = 100 * time.Millisecond
	// A command is a server once it has been idle for idleTime, or for readyTime while it listens on a port.
	idleTime  = 5 * time.Second
	readyTime = time.Second
	// idleCPU is how much processor time a command may use in that time.
	idleCPU = 50 * time.Millisecond
	// MaxWait is how long a command that stays busy can hold up its client.
	MaxWait = 30 * time.Second
)

// An activity is what a command and its descendants are doing.
type activity struct {
	cpu                  time.Duration
	listens, downloading bool
}

// An idleWatch tells a server from a command that is still at work.
type idleWatch struct {
	// ownPorts are those of the proxy and the mirrors.
	ownPorts []uint16

	began, busyAt time.Time
	cpu           time.Duration // at busyAt
}

func (w *idleWatch) isServer(now time.Time, a activity) bool {
	if w.began.IsZero() {
		w.began, w.busyAt = now, now
	}
	// The total falls when a process ends and its parent has not reaped it.
	if (a.cpu-w.cpu).Abs() > idleCPU || a.downloading && !a.listens {
		w.busyAt, w.cpu = now, a.cpu
	}
	idle := now.Sub(w.busyAt)
	return idle >= idleTime || a.listens && idle >= readyTime || now.Sub(w.began) >= MaxWait
}

func (w *idleWatch) sample(leader int) (a activity) {
	const utimeField, cstimeField = 11, 14
	sockets := map[string]bool{}
	for _, pid := range processesOf(leader) {
		if fields := statFields(pid); len(fields) > cstimeField {
			for _, field := range fields[utimeField : cstimeField+1] {
				ticks, _ := strconv.Atoi(string(field))
				a.cpu += time.Duration(ticks) * clockTick
			}
		}
		dir := fmt.Sprintf("/proc/%d/fd/", pid)
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			target, _ := os.Readlink(dir + file.Name())
			sockets[target] = true
		}
	}
	for _, s := range tcpSockets() {
		if sockets[s.link] {
			a.listens = a.listens || s.state == listening
			a.downloading = a.downloading || s.state == established && slices.Contains(w.ownPorts, s.farPort)
		}
	}
	return a
}

// processesOf lists the processes in a session, and their descendants.
func processesOf(leader int) (pids []int) {
	for _, pid := range otherProcesses() {
		if parent, session := lineage(pid); session == leader || slices.Contains(pids, parent) {
			pids = append(pids, pid)
		}
	}
	return pids
}
