package worktree

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// statusDeadline is short because a FIFO named .gitignore blocks git for good.
const statusDeadline = 5 * time.Second

// Status is the state of a box's repository.
type Status struct {
	// Branch is empty if HEAD is detached or there is no repository.
	Branch string
	// Commits is what [Private.Commits] returns.
	Commits int
	// ChangedFiles counts the files that differ from the box's HEAD, untracked
	// ones too. It is -1 if that is unknown.
	ChangedFiles int
}

// Status describes the box's repository. It returns an error if it can't count
// the commits, with the other fields filled in as far as possible.
func (p Private) Status(ctx context.Context) (Status, error) {
	status := Status{ChangedFiles: -1}
	changed, isRepository := 0, false
	err := p.eachRepository(func(name string, box folder, host *repository, _ seed) error {
		state, err := readBox(box)
		if err != nil || state.refs == nil {
			return err
		}
		if name == "." {
			isRepository = true
			status.Branch = printable(strings.TrimPrefix(state.refs.branch(), "refs/heads/"))
		}
		n, err := p.changedFiles(ctx, name, box, host, state.refs.resolve("HEAD"))
		changed += n
		return err
	})
	if err == nil && isRepository {
		status.ChangedFiles = changed
	}
	status.Commits, err = p.Commits(ctx)
	return status, err
}

func (p Private) changedFiles(ctx context.Context, name string, box folder, host *repository, head string) (int, error) {
	c, err := box.readConfig("config")
	if err != nil {
		return 0, err
	}
	workTree := p.Project
	if name != "." {
		if workTree = p.moduleWorkTree(name, c, host); workTree == "" {
			return 0, nil
		}
	}
	user := p.userSettings(ctx).Value
	s, err := p.boxScratch(slices.Concat(baseConfig(c.format()), user.only(checkoutKeys...), c.only(checkoutKeys...)), box, host)
	if err != nil {
		return 0, err
	}
	defer s.close()
	s.workTree = workTree
	if err := copyCheckout(box, s.dir, c.format(), head); err != nil {
		return 0, err
	}
	ctx, cancel := context.WithTimeout(ctx, statusDeadline)
	defer cancel()
	// Git would enter a submodule with that submodule's own config.
	out, err := s.run(ctx, "", "status", "--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=all")
	// A file removed from the index alone is listed twice.
	paths := map[string]bool{}
	for entry := range strings.SplitSeq(out, "\x00") {
		if len(entry) > len("XY ") {
			paths[entry[len("XY "):]] = true
		}
	}
	return len(paths), err
}

// moduleWorkTree returns where in the project a submodule is checked out, or "".
func (p Private) moduleWorkTree(name string, c config, host *repository) string {
	base := p.dotGit() + "/" + name
	if host != nil {
		base = host.own.path(".")
	}
	named := c.get("core.worktree")
	if !filepath.IsAbs(named) {
		// Joined first, because base may exist only in the box.
		named = filepath.Join(base, named)
	}
	path, err := filepath.EvalSymlinks(named)
	if named == base || err != nil || !within(path, p.Project) || isEmptyFolder(path) {
		return ""
	}
	return path
}

func copyCheckout(from, to folder, format objectFormat, head string) error {
	ix, err := readIndex(from, format)
	if err != nil {
		return err
	}
	err = ix.copyTo(to)
	for _, name := range patternFiles {
		data, readErr := from.read(name, 2*maxText)
		err = errors.Join(err, readErr, to.write(name, data))
	}
	if head != "" {
		err = errors.Join(err, to.write("HEAD", []byte(head+"\n")))
	}
	return err
}
