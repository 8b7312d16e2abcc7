//go:build linux

package worktree

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// register writes .git/worktrees/box-NAME. It builds the folder under another name and
// renames it, because another git may be listing worktrees.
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
		dir.write("gitdir", []byte(p.worktreePointer()+"\n")), h.common.mkdir("worktrees"), p.writePointer(h.repository, s.workTree))
	if err != nil {
		return err
	}
	return h.common.root.Rename(h.common.rel(temp), h.common.rel(p.registration()))
}

func (p Private) worktreePointer() string { return filepath.Join(p.Files(), ".git") }

func (p Private) writePointer(r *repository, dir string) error {
	files, err := openFolder(dir, nil)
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
	return p.writePointer(r, p.Files())
}

// isRegistered reports whether the worktree registered under the box's name is this box's.
func (p Private) isRegistered(r *repository) bool {
	pointer, _ := r.common.readLine(p.registration() + "/gitdir")
	if pointer == p.worktreePointer() {
		return true
	}
	// git worktree repair may have rewritten the path in another form.
	named, err := resolve(r.common.path(p.registration()), strings.TrimSuffix(pointer, "/.git"))
	files, _ := filepath.EvalSymlinks(p.Files())
	return err == nil && named == files
}

func (p Private) unregister(r *repository) error {
	temp := r.common.rel("box-" + p.Name + ".tmp")
	if err := r.common.root.RemoveAll(temp); err != nil || !p.isRegistered(r) {
		return err
	}
	// Rename first, so that git stops seeing the worktree even if the removal is interrupted.
	err := r.common.root.Rename(r.common.rel(p.registration()), temp)
	return errors.Join(err, r.common.root.RemoveAll(temp))
}
