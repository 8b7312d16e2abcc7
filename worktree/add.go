//go:build linux

package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Taken reports whether the project has box/NAME, or refs below refs/box/NAME.
func (p Private) Taken() bool {
	h, err := p.openProject(context.Background())
	if err != nil {
		return false
	}
	defer h.close()
	for name := range h.refs {
		if within(name, p.branch()) || within(name, p.namespace()) {
			return true
		}
	}
	return h.common.has(p.registration())
}

// CheckWorktree reports what would keep AddWorktree from working, and creates nothing.
func (p Private) CheckWorktree(ctx context.Context, from string) error {
	h, err := p.openProject(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	_, err = p.startingPoint(ctx, h, from)
	return err
}

func (p Private) startingPoint(ctx context.Context, h *checkout, from string) (string, error) {
	switch {
	case h.refs["refs/heads/box"] != "":
		return "", ErrBranchNamedBox
	case p.Name != "" && (h.refs[p.branch()] != "" || h.refs.inTheWay(p.branch()) != "" || h.common.has(p.registration())):
		return "", fmt.Errorf("the branch %s %w", short(p.branch()), ErrBranchTaken)
	case from != "":
		return p.resolveRevision(ctx, h, from)
	case h.head() == "":
		return "", ErrUnborn
	case h.midOperation():
		return "", ErrMidOperation
	}
	return h.head(), nil
}

func (p Private) resolveRevision(ctx context.Context, h *checkout, from string) (string, error) {
	s, err := p.hostScratch(h)
	if err != nil {
		return "", err
	}
	defer s.close()
	if err := writeRefs(s.dir, nil, h.refs); err != nil {
		return "", err
	}
	if fetched, _ := h.own.read("FETCH_HEAD", maxText); fetched != nil {
		_ = s.dir.write("FETCH_HEAD", fetched) // else the name is unknown
	}
	// Like git switch, take a teammate's branch from the remote.
	for _, name := range []string{from, "refs/remotes/origin/" + from} {
		if id, err := s.line(ctx, "", "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}"); err == nil && isObjectID(id) {
			return id, nil
		}
	}
	return "", cmp.Or(ctx.Err(), fmt.Errorf("%q %w", from, ErrUnknownRef))
}

// AddWorktree makes Files a worktree of the project, on the new branch box/NAME
// at from, or at HEAD if that is "". On failure it leaves nothing.
//
// It writes the registration of gitrepository-layout(5) itself, because git
// worktree add would run the project's filters and hooks.
func (p Private) AddWorktree(ctx context.Context, from string) (err error) {
	h, err := p.openProject(ctx)
	if err != nil {
		return err
	}
	defer h.close()
	commit, err := p.startingPoint(ctx, h, from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(p.Dir, 0o700); err != nil {
		return err
	}
	// The branch is the claim on the name.
	if err := h.setRef(ctx, p.branch(), commit, "branch: Created from "+cmp.Or(printable(from), "HEAD")); errors.Is(err, errMoved) {
		return fmt.Errorf("the branch %s %w", short(p.branch()), ErrBranchTaken)
	} else if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, p.unregister(h.repository), os.RemoveAll(p.Files()),
				h.setRef(context.WithoutCancel(ctx), p.branch(), "", ""))
		}
	}()
	if err := os.Mkdir(p.Files(), 0o750); err != nil {
		return err
	}
	s, err := p.filesScratch(ctx, h, p.Files())
	if err != nil {
		return err
	}
	defer s.close()
	if err := s.bulk(ctx, "", "read-tree", "--reset", "-u", commit); err != nil {
		return err
	}
	return p.register(ctx, h, s)
}

// register builds the registration aside, since other gits may be listing worktrees.
func (p Private) register(ctx context.Context, h *checkout, s *scratch) error {
	temp := "box-" + p.Name + ".tmp"
	defer func() { _ = h.common.root.RemoveAll(h.common.rel(temp)) }()
	dir := h.common.sub(temp)
	ix, err := readIndex(s.dir, s.format)
	if err != nil {
		return err
	}
	head := symbolic + p.branch()
	if h.settings.reftable() {
		head = symbolic + "refs/heads/.invalid"
		err = errors.Join(dir.write("reftable/tables.list", nil), dir.write("refs/heads", nil))
		err = errors.Join(err, h.reftableGit(ctx, dir, "symbolic-ref", "HEAD", p.branch()))
	}
	if sparse, _ := h.own.read("info/sparse-checkout", maxText); sparse != nil {
		err = errors.Join(err, dir.write("info/sparse-checkout", sparse), dir.write("config.worktree", h.settings.only(checkoutKeys...).text()))
	}
	err = errors.Join(err, dir.write("HEAD", []byte(head+"\n")), ix.copyTo(dir), dir.write("commondir", []byte("../..\n")),
		dir.write("gitdir", []byte(p.worktreePointer()+"\n")), h.common.mkdir("worktrees"), p.writePointer(h.repository))
	if err != nil {
		return err
	}
	return h.common.root.Rename(h.common.rel(temp), h.common.rel(p.registration()))
}

func (p Private) worktreePointer() string { return filepath.Join(p.Files(), ".git") }

func (p Private) writePointer(r *repository) error {
	files, err := openFolder(p.Files(), nil)
	if err != nil {
		return err
	}
	defer files.close()
	return files.write(".git", []byte("gitdir: "+r.common.path(p.registration())+"\n"))
}

// restorePointer makes sure that the worktree's .git is a file to mount over.
func (p Private) restorePointer() error {
	if info, err := os.Lstat(p.worktreePointer()); err == nil && info.Mode().IsRegular() {
		return nil
	}
	r, err := p.locateProject(nil)
	if r == nil {
		return cmp.Or(err, ErrNoRepository)
	}
	defer r.close()
	return p.writePointer(r)
}

// isRegistered tells the box's worktree from another of the same name.
func (p Private) isRegistered(r *repository) bool {
	pointer, _ := r.common.readLine(p.registration() + "/gitdir")
	if pointer == p.worktreePointer() {
		return true
	}
	// git worktree repair may have respelled it.
	named, err := resolve(r.common.path(p.registration()), strings.TrimSuffix(pointer, "/.git"))
	files, _ := filepath.EvalSymlinks(p.Files())
	return err == nil && named == files
}

func (p Private) unregister(r *repository) error {
	if !p.isRegistered(r) {
		return nil
	}
	// Once renamed it is gone for git, however far the removal gets.
	temp := r.common.rel("box-" + p.Name + ".tmp")
	err := errors.Join(r.common.root.RemoveAll(temp), r.common.root.Rename(r.common.rel(p.registration()), temp))
	return errors.Join(err, r.common.root.RemoveAll(temp))
}
