//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/rogpeppe/go-internal/testscript"
)

// aloneScript takes the engine away, so it runs before the others and not beside them.
const aloneScript = "fault_engine"

// daemon stop|start|reboot acts on the engine's service. It needs the closed
// network, where that is the tests' own.
func (s *script) daemon(ts *testscript.TestScript, _ bool, args []string) {
	if s.fixtures == nil || filepath.Base(ts.Getenv("WORK")) != "script-"+aloneScript {
		ts.Fatalf("only %s may, on the closed network", aloneScript)
	}
	switch args[0] {
	case "stop":
		ts.Defer(func() { _ = s.engine.service.start() }) // for the others, should this script fail
		ts.Check(s.engine.service.stop())
	case "start":
		ts.Check(s.engine.service.start())
	case "reboot":
		s.reboot(ts)
	default:
		ts.Fatalf("unknown: daemon %s", args[0])
	}
}

// reboot leaves what a power cut does: the engine's records, but none of its
// processes and nothing in the runtime folder.
func (s *script) reboot(ts *testscript.TestScript) {
	runtime := os.Getenv("XDG_RUNTIME_DIR")
	var pids []string
	if s.engine.name == "podman" {
		list, err := s.list()
		ts.Check(err)
		for _, c := range list {
			found, err := s.engine.run("inspect", "--format", "{{.State.ConmonPid}} {{.State.Pid}}", c.id)
			ts.Check(err)
			pids = append(pids, strings.Fields(found)...)
		}
		pids = append(pids, ts.ReadFile(runtime+"/libpod/tmp/pause.pid"))
	}
	ts.Check(s.engine.service.stop())
	for _, text := range pids {
		if pid, _ := strconv.Atoi(strings.TrimSpace(text)); pid > 0 {
			ts.Check(kill(pid))
		}
	}
	entries, _ := filepath.Glob(runtime + "/*")
	for _, entry := range entries {
		ts.Check(os.Rename(entry, entry+".gone")) // parts belong to subordinate ids, and can't be removed
	}
	ts.Check(s.engine.service.start())
}

// kill returns once the process is gone.
func kill(pid int) error {
	_ = syscall.Kill(pid, syscall.SIGKILL)
	return poll(func() error {
		if syscall.Kill(pid, 0) == nil {
			return fmt.Errorf("process %d lives on", pid)
		}
		return nil
	})
}

// A service is an engine's server. Each method does nothing if it is not needed.
type service interface {
	start() error
	stop() error
}

// A dockerService is the folder in which .ci/e2e-closed, as root, takes orders for its daemon.
type dockerService string

func (d dockerService) start() error { return d.order("start") }
func (d dockerService) stop() error  { return d.order("stop") }

func (d dockerService) order(verb string) error {
	if err := os.WriteFile(filepath.Join(string(d), "orders"), []byte(verb+"\n"), 0); err != nil {
		return err
	}
	return poll(func() error {
		if done, _ := os.ReadFile(filepath.Join(string(d), "done")); string(done) != verb+"\n" {
			return fmt.Errorf("dockerd did not %s", verb)
		}
		return nil
	})
}
