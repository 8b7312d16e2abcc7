//go:build linux

package box

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"box/box/internal/boxtest"
)

// A fixture is a project with one commit, on a machine whose boxes run their commands without a sandbox.
type fixture struct {
	t *testing.T
	m *boxtest.Machine

	mu      sync.Mutex
	notices string
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{t: t, m: boxtest.NewMachine(t)}
	boxtest.Write(t, "README", "one\n")
	boxtest.Write(t, ".gitignore", "ignored\n")
	f.m.Commit(t)
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	boxtest.Must(f.t, err)
}

func (f *fixture) reporter() Reporter {
	return Reporter{Notice: func(text string) {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.notices += text + "\n"
	}}
}

// open opens a box until the test ends.
func (f *fixture) open(o Options) *Box {
	f.t.Helper()
	b, err := Open(f.m.Ctx, o)
	f.must(err)
	f.t.Cleanup(func() { _ = b.Close() })
	return b
}

// sh runs a script that must succeed.
func (f *fixture) sh(b *Box, script string) {
	f.t.Helper()
	var out strings.Builder
	if result, err := b.Run(f.m.Ctx, Command{Args: []string{"sh", "-ec", script}, Stdout: &out}); err != nil || result.Status != 0 {
		f.t.Fatalf("%s: %+v, %v: %s", script, result, err, &out)
	}
}

// run is one run of a script in the box named demo.
func (f *fixture) run(o Options, script string) {
	f.t.Helper()
	o.Name = "demo"
	b := f.open(o)
	f.sh(b, script)
	f.must(b.Close())
}

func (f *fixture) diff() Changes {
	f.t.Helper()
	c, err := Diff(f.m.Ctx, "demo", f.reporter())
	f.must(err)
	return c
}

// want compares the printed form of a value.
func want[T any](t *testing.T, what string, got T, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("%s: got %s, want %s", what, text, want)
	}
}

func wantIn(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q is not in:\n%s", part, text)
	}
}

// contents returns the text of a file in the project, or "missing".
func contents(name string) string {
	text, err := os.ReadFile(name)
	if err != nil {
		return "missing"
	}
	return strings.TrimSpace(string(text))
}

// summary lists files as "STATUS PATH", with a ! after those that have a risk.
func summary(files []FileChange) string {
	var list []string
	for _, f := range files {
		if list = append(list, f.Status+" "+f.Path); f.Risk != "" {
			list[len(list)-1] += "!"
		}
	}
	return strings.Join(list, ", ")
}

func subjects(commits []Commit) (list []string) {
	for _, c := range commits {
		list = append(list, c.Subject)
	}
	return list
}
