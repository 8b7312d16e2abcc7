//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

// scratch is a temporary git directory with a config written by this package. Host git
// works only in these, so it obeys no untrusted config or hook.
type scratch struct {
	git      string
	dir      folder
	workTree string
	env      []string
	format   objectFormat
	borrowed int
	// alternates is the text of objects/info/alternates so far.
	alternates []byte
}

// newScratch returns a scratch that can read no objects yet.
func (p Private) newScratch(c config) (*scratch, error) { return makeScratch(p.Git, p.Dir, c) }

// makeScratch creates a scratch with the config c. It lies in parent or, if that doesn't
// exist, in the system's temporary folder.
func makeScratch(finder Git, parent string, c config) (*scratch, error) {
	git, err := finder.find()
	if err != nil {
		return nil, err
	}
	path, err := os.MkdirTemp(parent, "scratch-")
	if absent(err) {
		path, err = os.MkdirTemp("", "box-scratch-")
	}
	if err != nil {
		return nil, err
	}
	dir, err := openFolder(path, nil)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	s := &scratch{git: git, dir: dir, workTree: path, format: c.format()}
	c = slices.Concat(c, config{
		{"core.hookspath", os.DevNull}, {"core.fsmonitor", "false"}, {"core.untrackedcache", "false"},
		{"core.commitgraph", "false"}, {"core.multipackindex", "false"}, {"gc.auto", "0"}, {"core.splitindex", "false"},
	})
	err = errors.Join(dir.mkdir("objects"), dir.mkdir("refs"), dir.write("config", c.text()),
		dir.write("HEAD", []byte("ref: refs/heads/unborn\n")))
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *scratch) close() {
	s.dir.close()
	_ = os.RemoveAll(s.dir.path("."))
}

func (s *scratch) command(args ...string) command {
	dir := s.dir.path(".")
	return command{git: s.git, dir: s.workTree, args: args, env: append([]string{
		"GIT_DIR=" + dir, "GIT_WORK_TREE=" + s.workTree, "HOME=" + dir,
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1", "GIT_NO_REPLACE_OBJECTS=1", "GIT_LITERAL_PATHSPECS=1",
	}, s.env...)}
}

func (s *scratch) run(ctx context.Context, stdin string, args ...string) (string, error) {
	c := s.command(args...)
	c.stdin = stdin
	return c.run(ctx)
}

// line runs a command that prints one word.
func (s *scratch) line(ctx context.Context, stdin string, args ...string) (string, error) {
	out, err := s.run(ctx, stdin, args...)
	return strings.TrimSpace(out), err
}

// bulk runs a command that reads or writes the files of a project.
func (s *scratch) bulk(ctx context.Context, stdin string, args ...string) error {
	c := s.command(args...)
	c.stdin, c.deadline = stdin, bulkDeadline
	_, err := c.run(ctx)
	return err
}

// borrowWhole is a cheaper borrow for the host's objects, which no box can write. If
// they have no info/alternates, it links the whole folder at once.
func (s *scratch) borrowWhole(objects folder) error {
	if _, err := os.Lstat(objects.path("info/alternates")); !errors.Is(err, os.ErrNotExist) {
		return s.borrow(objects)
	}
	return s.borrowBy(objects, func(view string, _ []string) error { return os.Symlink(objects.path("."), s.dir.path(view)) })
}

// borrow lets git read the packs and loose objects of an untrusted objects folder. It
// links each subfolder separately, so that git can't see and follow info/alternates.
func (s *scratch) borrow(objects folder) error {
	return s.borrowBy(objects, func(view string, names []string) error {
		err := s.dir.mkdir(view)
		for _, name := range names {
			err = errors.Join(err, os.Symlink(objects.path(name), s.dir.path(view+"/"+name)))
		}
		return err
	})
}

// borrowBy checks the subfolders that git will read, and calls link to make them
// appear at view. It then adds view to the alternates of s.
func (s *scratch) borrowBy(objects folder, link func(view string, names []string) error) error {
	objects.watch = nil
	entries, err := objects.list(".")
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); name == "pack" || len(name) == 2 {
			names = append(names, name)
		}
	}
	if err := objects.onlyRegularFiles(names...); err != nil {
		return err
	}
	s.borrowed++
	view := "borrowed/" + strconv.Itoa(s.borrowed)
	if err := errors.Join(s.dir.mkdir("borrowed"), link(view, names)); err != nil {
		return err
	}
	s.alternates = fmt.Appendf(s.alternates, "../%s\n", view)
	return s.dir.write("objects/info/alternates", s.alternates)
}

func (p Private) borrowHost(s *scratch, host *repository) error {
	stores, _, err := p.stores(host)
	if err != nil {
		return err
	}
	for _, st := range stores {
		objects, err := openFolder(st.path, nil)
		if err != nil {
			return err
		}
		err = s.borrowWhole(objects)
		objects.close()
		if err != nil {
			return err
		}
	}
	return nil
}

// boxScratch returns a scratch that can read the box's objects and the host's. host may be nil.
func (p Private) boxScratch(c config, box folder, host *repository) (*scratch, error) {
	shallow, err := box.read("shallow", maxText)
	if err != nil {
		return nil, err
	}
	s, err := p.newScratch(c)
	if err != nil {
		return nil, err
	}
	err = s.borrow(box.sub("objects"))
	if err == nil && host != nil {
		var hostShallow []byte
		hostShallow, err = host.common.read("shallow", maxText)
		shallow = append(shallow, hostShallow...)
		err = errors.Join(err, p.borrowHost(s, host))
	}
	if err == nil && len(shallow) > 0 {
		err = s.dir.write("shallow", shallow)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// withIndex returns a copy of s that uses another index file, in the same scratch.
func (s *scratch) withIndex(name string) *scratch {
	other := *s
	other.env = append(slices.Clone(s.env), "GIT_INDEX_FILE="+s.dir.path(name))
	return &other
}

// in returns a copy of s with another work tree.
func (s *scratch) in(workTree string) *scratch {
	other := *s
	other.workTree = workTree
	return &other
}

// editedIndex returns the index of s, which git made by editing old. It keeps the mtime
// of old, so that git still rechecks the same racily clean entries.
func (s *scratch) editedIndex(old index) (file, error) {
	next, err := s.dir.readFile("index", maxTable)
	next.modified = old.main.modified
	return next, err
}

// types returns the type of each object, one to a line.
func (s *scratch) types(ctx context.Context, ids []string) (string, error) {
	return s.run(ctx, revisions(ids, nil), "cat-file", "--batch-check=%(objecttype)", "--buffer")
}

// setFlag gives git update-index a flag, such as --skip-worktree, for each of paths.
func (s *scratch) setFlag(ctx context.Context, flag string, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	_, err := s.run(ctx, strings.Join(paths, "\x00")+"\x00", "update-index", "-z", flag, "--stdin")
	return err
}
