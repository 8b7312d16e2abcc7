//go:build linux

package e2e

import (
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

func openBubblewrap() (*engine, error) {
	e := &engine{name: "bwrap", rootful: os.Getuid() == 0}
	program, err := exec.LookPath("true")
	if err == nil {
		_, err = e.run("--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", program)
	}
	return e, err
}

// sandboxes lists the script's containers on bubblewrap, which has no client to
// ask. Whether one runs is read from the processes, and its id is then bubblewrap's.
func (s *script) sandboxes() []container {
	byName := map[string]container{}
	for _, path := range s.sandboxFiles("*.json") {
		var spec struct{ Name string }
		if text, err := os.ReadFile(path); err == nil && json.Unmarshal(text, &spec) == nil {
			byName[spec.Name] = container{name: spec.Name, state: "stopped"}
		}
	}
	commands, _ := filepath.Glob("/proc/[0-9]*/cmdline")
	for _, path := range commands {
		text, _ := os.ReadFile(path)
		args := strings.Split(string(text), "\x00")
		link := slices.Index(args, "/.box/link")
		if filepath.Base(args[0]) != "bwrap" || link < 1 || !strings.HasPrefix(args[link-1], s.stateDir+"/") {
			continue
		}
		name := "box-" + filepath.Base(filepath.Dir(args[link-1]))
		if slices.Contains(args, "__box-proxy") {
			name += "-proxy"
		}
		byName[name] = container{filepath.Base(filepath.Dir(path)), name, "running"}
	}
	return slices.Collect(maps.Values(byName))
}

func (s *script) sandboxFiles(pattern string) []string {
	paths, _ := filepath.Glob(filepath.Join(s.stateDir, ".bwrap", pattern))
	return paths
}

// removeSandboxes kills the PID 1 of each, which is bubblewrap's only child.
func (s *script) removeSandboxes() {
	_ = poll(func() (err error) {
		for _, c := range s.sandboxes() {
			children, _ := os.ReadFile(filepath.Join("/proc", c.id, "task", c.id, "children"))
			if pid, _ := strconv.Atoi(strings.TrimSpace(string(children))); c.state == "running" && pid > 0 {
				_, err = syscall.Kill(pid, syscall.SIGKILL), syscall.EBUSY
			}
		}
		return err
	})
	for _, path := range s.sandboxFiles("*") {
		_ = os.Remove(path)
	}
}
