//go:build linux

package checkpoint

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

// A project is a real git repository with a Store. It also implements that Store's Repository.
type project struct {
	Store
	t        testing.TB
	home     string
	head     string
	epoch    int
	excludes string
	loads    int
}

// newProject commits files, given as pairs of name and contents. With no files, it
// creates no repository.
func newProject(t testing.TB, files ...string) *project {
	dir := t.TempDir()
	p := &project{t: t, home: dir}
	p.Store = Store{Files: filepath.Join(dir, "project"), Dir: filepath.Join(dir, "state", "checkpoints"), Repo: p}
	p.must(os.Mkdir(p.Files, 0o750))
	if len(files) > 0 {
		p.git("init", "-q")
		p.write(files...)
		p.commit()
	}
	return p
}

func (p *project) must(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(name, args...)
	cmd.Dir = p.Files
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.home, "GIT_CONFIG_NOSYSTEM=1", "GIT_CEILING_DIRECTORIES=" + p.home,
		"GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@example.com", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@example.com",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=gc.auto", "GIT_CONFIG_VALUE_0=0",
	}
	return cmd
}

func (p *project) output(stdin string, name string, args ...string) string {
	p.t.Helper()
	var stderr bytes.Buffer
	cmd := p.command(name, args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%s %q: %v\n%s", name, args, err, &stderr)
	}
	return string(out)
}

func (p *project) git(args ...string) string { p.t.Helper(); return p.output("", "git", args...) }
func (p *project) sh(script string)          { p.t.Helper(); p.output("", "sh", "-ec", "umask 022\n"+script) }

func (p *project) write(files ...string) {
	p.t.Helper()
	for i := 0; i < len(files); i += 2 {
		name := filepath.Join(p.Files, files[i])
		p.must(os.MkdirAll(filepath.Dir(name), 0o750))
		p.must(os.WriteFile(name, []byte(files[i+1]), 0o644)) //nolint:gosec // what git checks out
	}
}

func (p *project) read(name string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.Files, name))
	p.must(err)
	return string(data)
}

// commit makes a commit as the user.
func (p *project) commit() {
	p.git("add", "-A")
	p.git("commit", "-qm", "user")
	p.epoch++
	p.sync()
}

func (p *project) sync() { p.head = strings.TrimSpace(p.git("rev-parse", "HEAD")) }

// tick waits for the clock that sets file times to catch up.
func tick() {
	for now := time.Now().UnixNano(); fileClock() <= now; {
		time.Sleep(time.Millisecond)
	}
}

// during calls f inside a run of the box.
func (p *project) during(f func()) {
	p.t.Helper()
	tick()
	p.must(p.Begin(p.t.Context()))
	f()
	p.must(p.End(p.t.Context()))
	tick()
}

func (p *project) run(script string) {
	p.t.Helper()
	p.during(func() {
		if p.sh(script); strings.Contains(script, "git commit") {
			p.sync()
		}
	})
}

func (p *project) equal(got, want any) {
	p.t.Helper()
	if !reflect.DeepEqual(got, want) && fmt.Sprint(got)+fmt.Sprint(want) != "[][]" {
		p.t.Errorf("\n got %q\nwant %q", got, want)
	}
}

// wantChanges checks Changes and Count against lines like "added f +1 -0", with " !" for a risk.
func (p *project) wantChanges(base string, want ...string) []Change {
	p.t.Helper()
	changes, err := p.Changes(p.t.Context(), base)
	p.must(err)
	var got []string
	listed := 0
	for _, c := range changes {
		line := c.Status + " " + c.Path
		if c.Ignored {
			line = "ignored " + c.Path
		} else {
			listed++
		}
		if c.Added >= 0 {
			line += fmt.Sprintf(" +%d -%d", c.Added, c.Deleted)
		}
		if c.Risk != "" {
			line += " !"
		}
		got = append(got, line)
	}
	p.equal(got, want)
	n, err := p.Count(p.t.Context(), base)
	p.must(err)
	if n != listed {
		p.t.Errorf("Count = %d, want %d", n, listed)
	}
	return changes
}

func (p *project) patch(base string) string {
	p.t.Helper()
	var b strings.Builder
	p.must(p.Patch(p.t.Context(), base, &b))
	return b.String()
}

// undo plans and applies, and expects exactly these paths to be skipped.
func (p *project) undo(skipped ...string) *Undo {
	p.t.Helper()
	return p.undoTo(0, skipped...)
}

func (p *project) undoTo(number int, skipped ...string) *Undo {
	p.t.Helper()
	u, err := p.Plan(p.t.Context(), Request{To: number})
	p.must(err)
	skips, err := p.Apply(p.t.Context(), u)
	p.must(err)
	var got []string
	for _, s := range append(u.Skipped, skips...) {
		got = append(got, s.Path)
		p.t.Log("skipped", s)
	}
	p.equal(got, skipped)
	return u
}

// tree describes everything in the project but its .git.
func (p *project) tree() map[string]string {
	p.t.Helper()
	root, err := os.OpenRoot(p.Files)
	p.must(err)
	defer root.Close()
	tree := map[string]string{}
	var walk func(string)
	walk = func(dir string) {
		entries, err := os.ReadDir(filepath.Join(p.Files, dir))
		p.must(err)
		for _, e := range entries {
			name := filepath.Join(dir, e.Name())
			info, err := e.Info()
			p.must(err)
			if name == ".git" {
				continue
			}
			tree[name] = info.Mode().String()
			switch e.Type() {
			case fs.ModeDir:
				walk(name)
			case fs.ModeSymlink:
				target, _ := root.Readlink(name)
				tree[name] += target
			case 0:
				tree[name] += p.read(name)
			}
		}
	}
	walk(".")
	return tree
}

func (p *project) objects() int {
	entries, _ := os.ReadDir(p.path(objectsDir))
	return len(entries)
}

func (p *project) Excludes() []byte { return []byte(p.excludes) }
func (p *project) Epoch() string    { return fmt.Sprint(p.epoch) }

func (p *project) Tracked(_ context.Context, commit string) (string, func() ([]Entry, error), error) {
	if commit == "" {
		commit = p.head
	}
	return commit, func() (entries []Entry, err error) {
		p.loads++
		out, err := p.command("git", "ls-tree", "-rz", commit).Output()
		for line := range strings.SplitSeq(string(out), "\x00") {
			if info, path, ok := strings.Cut(line, "\t"); ok {
				e := Entry{Path: path}
				_, _ = fmt.Sscanf(info, "%o %s %s", &e.Mode, new(string), &e.ID)
				entries = append(entries, e)
			}
		}
		return entries, err
	}, nil
}

func (p *project) Blobs(_ context.Context, ids []string, visit func(string, int64, io.Reader) error) (missing error) {
	r := bufio.NewReader(strings.NewReader(p.output(strings.Join(ids, "\n")+"\n", "git", "cat-file", "--batch")))
	for _, id := range ids {
		header, _ := r.ReadString('\n')
		var size int64
		if _, err := fmt.Sscanf(header, id+" blob %d", &size); err != nil {
			missing = fs.ErrNotExist
			continue
		}
		if err := visit(id, size, io.LimitReader(r, size)); err != nil {
			return err
		}
		_, _ = r.ReadByte()
	}
	return missing
}
