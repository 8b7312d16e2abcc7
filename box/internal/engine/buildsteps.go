//go:build linux

package engine

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

const (
	// stepsQuiet covers a step that was just starting, and Podman's clearing up after one.
	stepsQuiet   = 500 * time.Millisecond
	stepsTimeout = 5 * time.Second
)

// A StepEnder is an engine whose build steps outlive a client that is killed.
type StepEnder interface {
	// EndStepsAfter calls wait, and then kills the steps in the holder's
	// network, even if the holder has stopped by then.
	EndStepsAfter(ctx context.Context, holder string, wait func()) error
}

func (p *podman) EndStepsAfter(ctx context.Context, holder string, wait func()) error {
	h, err := p.findHolder(ctx, holder)
	if err != nil {
		return err
	}
	steps, err := findSteps("/proc", h.pid, h.id)
	if err != nil {
		return err
	}
	defer steps.close()
	wait()
	steps.kill()
	return nil
}

// buildSteps finds the processes of a confined Podman build: they are in the
// holder's network namespace, but not in its PID namespace. Podman lets a step
// run on after its client has gone, and has no call that ends one.
type buildSteps struct {
	proc string
	// network stays open, so that its identity can't pass to another namespace.
	network *os.File
	pids    fs.FileInfo
}

// findSteps makes sure that pid is the holder's here too: the engine may
// count processes in another namespace.
func findSteps(proc string, pid int, holderID string) (*buildSteps, error) {
	dir := filepath.Join(proc, strconv.Itoa(pid))
	pids, err := os.Stat(dir + "/ns/pid")
	if err != nil {
		return nil, err
	}
	network, err := os.Open(dir + "/ns/net")
	if err != nil {
		return nil, err
	}
	if !strings.Contains(read(os.DirFS(dir), "mountinfo"), "/"+holderID+"/userdata/") {
		_ = network.Close()
		return nil, fmt.Errorf("process %d is not in the container %s", pid, holderID)
	}
	return &buildSteps{proc, network, pids}, nil
}

func (s *buildSteps) close() { _ = s.network.Close() }

func (s *buildSteps) has(pid int) bool {
	dir := filepath.Join(s.proc, strconv.Itoa(pid))
	want, _ := s.network.Stat()
	if network, err := os.Stat(dir + "/ns/net"); err != nil || !os.SameFile(network, want) {
		return false
	}
	pids, err := os.Stat(dir + "/ns/pid")
	return err == nil && !os.SameFile(pids, s.pids)
}

func (s *buildSteps) list() (pids []int) {
	entries, _ := os.ReadDir(s.proc)
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil && s.has(pid) {
			pids = append(pids, pid)
		}
	}
	return pids
}

// kill fails the running step, after which Podman removes its container.
func (s *buildSteps) kill() {
	began := time.Now()
	for seen := began; time.Since(seen) < stepsQuiet && time.Since(began) < stepsTimeout; time.Sleep(stepsQuiet / 10) {
		for _, pid := range s.list() {
			seen = time.Now()
			// The handle is to one process, so checking again rules out a reused number.
			if process, err := os.FindProcess(pid); err == nil {
				if s.has(pid) {
					_ = process.Kill()
				}
				_ = process.Release()
			}
		}
	}
}
