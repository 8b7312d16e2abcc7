package worktree

import (
	"context"
	"strings"
)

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
