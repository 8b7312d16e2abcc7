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
	"time"

	"golang.org/x/sys/unix"
)

var errMoved = errors.New("moved meanwhile")

// headRef returns the ref that a commit would move.
func (r refs) headRef() string { return cmp.Or(r.branch(), "HEAD") }

// inTheWay returns a ref that keeps name from being created, or "".
func (r refs) inTheWay(name string) string {
	for other := range r {
		if other != name && (within(other, name) || within(name, other)) {
			return other
		}
	}
	return ""
}

// setRef moves a ref on the host to id, or deletes it if id is "". It fails if the ref
// has changed since h read it. It implements git's locking itself, because git
// update-ref would obey the project's config and follow its symlinks.
func (h *checkout) setRef(ctx context.Context, name, id, why string) error {
	old := h.refs[name]
	if old == id {
		return nil
	}
	if other := h.refs.inTheWay(name); other != "" && id != "" {
		return fmt.Errorf("%q is in the way of %q", other, name)
	}
	dir := h.common
	if name == "HEAD" {
		dir = h.own
	}
	var err error
	switch {
	case !h.settings.reftable():
		err = h.setFileRef(ctx, dir, name, id, why)
	case id == "":
		err = h.reftableGit(ctx, dir, "update-ref", "--no-deref", "-d", name, old)
	default:
		err = h.reftableGit(ctx, dir, "update-ref", "--no-deref", "-m", why, name, id, old)
	}
	if err != nil {
		return fmt.Errorf("update %q: %w", name, err)
	}
	if h.refs[name] = id; id == "" {
		delete(h.refs, name)
	}
	return nil
}

func (h *checkout) setFileRef(ctx context.Context, dir folder, name, id, why string) error {
	var who identity
	if id != "" && !within(name, "refs/box") {
		who = h.identity(ctx) // may run git, so do it before locking the ref
	}
	defer removeEmptyParents(dir, name)
	lock, err := dir.lock(name)
	if err != nil {
		return err
	}
	defer lock.release()
	if info, err := dir.lstat(name); err == nil && info.IsDir() {
		_ = dir.remove(name) // an empty folder left by deleted refs
	}
	current, err := dir.readLine(name)
	if err == nil && current == "" {
		current, _, err = cutPacked(dir, name)
	}
	switch {
	case err != nil:
		return err
	case current != h.refs[name]:
		return errMoved
	case id == "":
		return deleteFileRef(dir, name)
	}
	if err := lock.replace(file{data: []byte(id + "\n")}); err != nil || who.name == "" {
		return err
	}
	now := time.Now()
	entry := fmt.Sprintf("%s %s %s <%s> %d %s\t%s\n", cmp.Or(current, strings.Repeat("0", len(id))), id,
		who.name, who.email, now.Unix(), now.Format("-0700"), why)
	appendReflog(dir, name, entry)
	if name == h.refs.branch() {
		appendReflog(h.own, "HEAD", entry)
	}
	return nil
}

// cutPacked returns name's packed value, and the text of packed-refs without it.
func cutPacked(dir folder, name string) (id string, rest []byte, err error) {
	packed, err := dir.read("packed-refs", maxTable)
	cutting := false
	for line := range strings.Lines(string(packed)) {
		if value, found := strings.CutSuffix(strings.TrimSpace(line), " "+name); found {
			id, cutting = value, true
		} else if cutting = cutting && line[0] == '^'; !cutting {
			rest = append(rest, line...)
		}
	}
	return id, rest, err
}

func deleteFileRef(dir folder, name string) error {
	lock, err := dir.lock("packed-refs")
	if err != nil {
		return err
	}
	defer lock.release()
	id, rest, err := cutPacked(dir, name)
	if err == nil && id != "" {
		err = lock.replace(file{data: append([]byte{}, rest...)})
	}
	if err != nil {
		return err
	}
	_ = dir.remove("logs/" + name)
	removeEmptyParents(dir.sub("logs"), name)
	return dir.remove(name)
}

func removeEmptyParents(dir folder, name string) {
	for at := filepath.Dir(name); strings.HasPrefix(at, "refs/") && at != "refs/heads"; at = filepath.Dir(at) {
		if info, err := dir.lstat(at); err != nil || !info.IsDir() || dir.remove(at) != nil {
			return
		}
	}
}

// appendReflog adds entry to a ref's reflog. It ignores failures, because the ref has
// already moved.
func appendReflog(dir folder, name, entry string) {
	name = "logs/" + name
	if info, err := dir.lstat(name); err == nil && !info.Mode().IsRegular() || dir.mkdir(filepath.Dir(name)) != nil {
		return
	}
	if log, err := dir.root.OpenFile(dir.rel(name), os.O_WRONLY|os.O_APPEND|os.O_CREATE|unix.O_NONBLOCK, 0o666); err == nil {
		_, _ = log.WriteString(entry)
		log.Close()
	}
}
