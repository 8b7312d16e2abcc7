//go:build linux

package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// leftovers prints what exists of the script's boxes, as lines of "KIND NAME".
// "leftovers none" fails if there is any. With $OWNER set, it also sees the
// containers that are not named after a box.
func (s *script) leftovers(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) > 0 {
		_ = poll(func() error { // they take a moment to end
			if len(processesIn(ts.Getenv("WORK"))) > 0 {
				return errors.New("some still run")
			}
			return nil
		})
	}
	var found []string
	add := func(kind string, names ...string) {
		for _, name := range names {
			found = append(found, kind+" "+name+"\n")
		}
	}
	ask := func(args ...string) []string {
		output, err := s.engine.run(args...)
		ts.Check(err)
		return strings.Fields(output)
	}
	containers, err := s.list()
	ts.Check(err)
	for _, c := range containers {
		add("container", c.name)
	}
	if owner := ts.Getenv("OWNER"); owner != "" {
		add("container", ask("ps", "--all", "--quiet", "--filter", "label=box.owner="+owner)...)
	}
	if s.engine.name != "bwrap" {
		add("network", ask("network", "ls", "--quiet", "--filter", "name="+s.name)...)
	}
	add("process", processesIn(ts.Getenv("WORK"))...)
	states, _ := os.ReadDir(s.stateDir)
	for _, entry := range states {
		// The first is the engine's own. The others are the removed boxes that box restore lists.
		if entry.Name() != ".bwrap" && !strings.HasPrefix(entry.Name(), ".kept-") {
			add("state", entry.Name())
		}
	}
	if gitDir := filepath.Join(ts.Getenv("PROJECT"), ".git"); fileExists(gitDir) {
		refs, err := exec.Command("git", "--git-dir", gitDir, "for-each-ref", "--format=%(refname)", "refs/box", "refs/heads/box").Output()
		ts.Check(err)
		add("ref", strings.Fields(string(refs))...)
		ts.Check(filepath.WalkDir(gitDir, func(path string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(path, ".lock") {
				add("lock", path)
			} else if strings.HasPrefix(filepath.Base(path), "box-") {
				add("worktree", path)
			}
			return err
		}))
	}
	if len(args) > 0 && len(found) > 0 {
		ts.Fatalf("left over:\n%s", strings.Join(found, ""))
	}
	_, _ = fmt.Fprint(ts.Stdout(), strings.Join(found, ""))
}

func fileExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// processesIn lists the processes whose arguments, variables or mounts name something in a folder.
func processesIn(dir string) (commands []string) {
	all, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range all {
		if slices.ContainsFunc([]string{"cmdline", "environ", "mountinfo"}, func(name string) bool {
			text, _ := os.ReadFile(filepath.Join(process, name))
			return bytes.Contains(text, []byte(dir+"/"))
		}) {
			command, _ := os.ReadFile(filepath.Join(process, "cmdline"))
			commands = append(commands, fmt.Sprintf("%.200q", command))
		}
	}
	return commands
}
