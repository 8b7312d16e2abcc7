//go:build linux

package engine

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

// fakeBwrap reports itself as the sandbox's PID 1, and runs its last argument as a script.
const fakeBwrap = `#!/bin/sh
[ "$1" = --version ] && echo "bubblewrap VERSION" && exit
echo "{\"child-pid\": $$, \"pid-namespace\": $(stat -Lc %i /proc/self/ns/pid)}" >&3
for script; do :; done
eval "$script"
`

func connectFakeBwrap(t *testing.T, version string) (Engine, error) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.WriteFile(dir+"/bwrap", []byte(strings.Replace(fakeBwrap, "VERSION", version, 1)), 0o700)) //nolint:gosec // It is a program.
	return Connect(t.Context(), Bubblewrap, Host{Sandboxes: dir + "/sandboxes", EmptyRoot: smallRoot(t), LookPath: func(name string) (string, error) {
		if name != "bwrap" {
			return "", fs.ErrNotExist
		}
		return dir + "/bwrap", nil
	}})
}

func startScript(t *testing.T, e Engine, script string, labels ...string) string {
	t.Helper()
	id, err := e.Create(t.Context(), Spec{Entrypoint: []string{script}, Labels: pairs(labels)})
	must(t, err)
	t.Cleanup(func() { must(t, e.Remove(context.Background(), id)) })
	must(t, e.Start(t.Context(), id))
	return id
}

func TestBubblewrapMustBeRecent(t *testing.T) {
	for version, ok := range map[string]bool{"0.4.1": false, "0.5.0": true, "0.11.0": true, "1.0": true} {
		if _, err := connectFakeBwrap(t, version); (err == nil) != ok || !ok && !strings.Contains(err.Error(), "needs 0.5") {
			t.Errorf("version %s gave %v", version, err)
		}
	}
}

func TestSandboxThatEnds(t *testing.T) {
	t.Setenv("OF_THE_HOST", "leaked")
	e, err := connectFakeBwrap(t, "0.11.0")
	must(t, err)
	for _, tt := range []struct {
		script, output string
		status         int
	}{
		{`seq 9; echo '{"exit-code": 7}' >&3`, "5\n6\n7\n8\n9", 7},
		{`echo "no namespace$OF_THE_HOST" >&2`, "no namespace", 1},
	} {
		id := startScript(t, e, tt.script)
		for again := range 2 {
			if again == 1 {
				must(t, e.Start(t.Context(), id))
			}
			status, err := e.Wait(t.Context(), id)
			must(t, err)
			if output, err := e.Output(t.Context(), id); status != tt.status || output != tt.output {
				t.Errorf("%s: got %d and %q, %v", tt.script, status, output, err)
			}
		}
	}
}

func TestSandboxesAreListedStoppedAndRemoved(t *testing.T) {
	e, err := connectFakeBwrap(t, "0.11.0")
	must(t, err)
	expect := func(label string, running ...bool) {
		t.Helper()
		found, err := e.List(t.Context(), "owner=ann", label)
		if err != nil || !slices.EqualFunc(found, running, func(c Container, want bool) bool { return c.Running == want }) {
			t.Errorf("with %s: got %+v, %v; want %v", label, found, err, running)
		}
	}
	expect("name=polite")
	polite := startScript(t, e, "exec sleep 999", "owner=ann", "name=polite")
	stubborn := startScript(t, e, "trap '' TERM; echo ready; exec sleep 999", "owner=ann", "name=stubborn")
	must(t, until(t.Context(), func() bool {
		output, _ := e.Output(t.Context(), stubborn)
		return output == "ready"
	}))
	must(t, e.Start(t.Context(), polite))
	expect("name=polite", true)
	expect("name=poli")

	must(t, e.Stop(t.Context(), polite, time.Minute))
	expect("name=polite", false)
	expect("name=stubborn", true)
	must(t, e.Stop(t.Context(), stubborn, time.Millisecond))
	expect("name=stubborn", false)
	must(t, e.Remove(t.Context(), polite))
	expect("name=polite")
}
