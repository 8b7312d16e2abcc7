//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

func (c config) reftable() bool { return c.get("extensions.refstorage") == "reftable" }

// cachedReftableRefs caches reftableRefs by the list of tables. That works because
// every change to a ref adds a new table.
func (p Private) cachedReftableRefs(ctx context.Context, r *repository, format objectFormat) (refs, error) {
	own, ownErr := r.own.read("reftable/tables.list", maxLine)
	common, commonErr := r.common.read("reftable/tables.list", maxLine)
	if err := errors.Join(ownErr, commonErr); err != nil {
		return nil, err
	}
	tables := string(own) + string(common)
	known := map[string]cached[refs]{}
	_ = loadJSON(p.reftableFile(), &known) // only a cache
	if c := known[r.own.path(".")]; c.Key == tables && c.Value != nil {
		return c.Value, nil
	}
	all, err := p.reftableRefs(ctx, r, format)
	if _, noDir := os.Stat(p.Dir); err == nil && noDir == nil {
		known[r.own.path(".")] = cached[refs]{Key: tables, Value: all}
		_ = saveJSON(p.reftableFile(), known)
	}
	return all, err
}

// reftableGit runs a command that changes the reftables in dir.
func (h *checkout) reftableGit(ctx context.Context, dir folder, args ...string) error {
	s, err := h.p.hostScratch(h, setting{"extensions.refstorage", "reftable"}, setting{"core.logallrefupdates", "true"})
	if err != nil {
		return err
	}
	defer s.close()
	if info, err := dir.lstat("reftable"); err != nil || !info.IsDir() {
		return fmt.Errorf("%q is not a folder", dir.path("reftable"))
	}
	if err := errors.Join(dir.onlyRegularFiles("reftable"), os.Symlink(dir.path("reftable"), s.dir.path("reftable"))); err != nil {
		return err
	}
	s.env = h.identity(ctx).environment()
	_, err = s.run(ctx, "", args...)
	return err
}

// reftableRefs has git read a copy of the host's reftables.
func (p Private) reftableRefs(ctx context.Context, r *repository, format objectFormat) (refs, error) {
	s, err := p.newScratch(append(baseConfig(format), setting{"extensions.refstorage", "reftable"}))
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := p.borrowHost(s, r); err != nil {
		return nil, err
	}
	if err := copyReftables(r.common, s.dir); err != nil {
		return nil, err
	}
	out, err := s.run(ctx, "", "for-each-ref", "--format=%(refname) %(if)%(symref)%(then)ref: %(symref)%(else)%(objectname)%(end)")
	if err != nil {
		return nil, err
	}
	all := refs{}
	for line := range strings.Lines(out) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		if err := all.add(name, value); err != nil {
			return nil, err
		}
	}
	// A linked worktree has its HEAD in tables of its own.
	if err := copyReftables(r.own, s.dir); err != nil {
		return nil, err
	}
	if branch, err := s.run(ctx, "", "symbolic-ref", "--quiet", "HEAD"); err == nil {
		return all, all.add("HEAD", symbolic+strings.TrimSpace(branch))
	}
	id, err := s.run(ctx, "", "rev-parse", "--verify", "HEAD")
	if err != nil {
		return nil, err
	}
	return all, all.add("HEAD", strings.TrimSpace(id))
}

func copyReftables(from, to folder) error {
	list, err := from.read("reftable/tables.list", maxLine)
	if err != nil {
		return err
	}
	var copied []byte
	for name := range strings.FieldsSeq(string(list)) {
		if strings.Contains(name, "/") {
			continue
		}
		table, err := from.read("reftable/"+name, maxTable)
		if err != nil {
			return err
		}
		if err := to.write("reftable/"+name, table); err != nil {
			return err
		}
		copied = append(copied, name+"\n"...)
	}
	return to.write("reftable/tables.list", copied)
}
