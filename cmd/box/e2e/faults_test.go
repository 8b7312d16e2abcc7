//go:build linux

package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// proxy kill ends the script's one proxy. "proxy peak N" fails if that has ever held N MiB.
func (s *script) proxy(ts *testscript.TestScript, _ bool, args []string) {
	pid := s.proxyProcess(ts)
	if args[0] == "kill" {
		ts.Check(kill(pid))
		return
	}
	_, status, _ := strings.Cut(ts.ReadFile(fmt.Sprintf("/proc/%d/status", pid)), "VmHWM:")
	var kib, most int
	_, err := fmt.Sscan(args[1]+status, &most, &kib)
	ts.Check(err)
	if ts.Logf("the proxy's peak is %d MiB", kib>>10); kib>>10 >= most {
		ts.Fatalf("want under %d", most)
	}
}

// proxyProcess knows the script's proxy by what it has mounted.
func (s *script) proxyProcess(ts *testscript.TestScript) int {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range processes {
		if args, _ := os.ReadFile(dir + "/cmdline"); string(args) != "/.box/box\x00__box-proxy\x00" {
			continue
		}
		if mounts, _ := os.ReadFile(dir + "/mountinfo"); bytes.Contains(mounts, []byte("/box/"+s.name)) {
			pid, err := strconv.Atoi(filepath.Base(dir))
			ts.Check(err)
			return pid
		}
	}
	ts.Fatalf("no proxy is running")
	return 0
}

// state-home DIR moves the place of the script's state, before it has any.
func (s *script) stateHome(ts *testscript.TestScript, _ bool, args []string) {
	s.stateDir = filepath.Join(args[0], "box")
	ts.Setenv("XDG_STATE_HOME", args[0])
	ts.Setenv("STATE", s.stateDir)
}
