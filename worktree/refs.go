//go:build linux

package worktree

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// refs maps HEAD and full ref names to an object id, or to "ref: NAME".
type refs map[string]string

const symbolic = "ref: "

// resolve returns the object id that name leads to, or "" if it is unborn.
func (r refs) resolve(name string) string {
	for range 5 {
		target, ok := strings.CutPrefix(r[name], symbolic)
		if !ok {
			return r[name]
		}
		name = target
	}
	return ""
}

// branch returns the full name of HEAD's branch, or "" if HEAD is detached.
func (r refs) branch() string {
	if name, ok := strings.CutPrefix(r["HEAD"], symbolic); ok {
		return name
	}
	return ""
}

func (r refs) tips() []string {
	return slices.DeleteFunc(slices.Collect(maps.Values(r)), func(value string) bool { return !isObjectID(value) })
}

// shared returns the refs that a box gets a copy of. It leaves out the stash,
// per-worktree refs and refs/box.
func (r refs) shared() refs {
	out := maps.Clone(r)
	maps.DeleteFunc(out, func(name, _ string) bool {
		return slices.ContainsFunc([]string{"refs/stash", "refs/bisect", "refs/worktree", "refs/rewritten", "refs/box"},
			func(prefix string) bool { return within(name, prefix) })
	})
	return out
}

func (r refs) packed() []byte {
	out := []byte("# pack-refs with: sorted \n")
	for _, name := range slices.Sorted(maps.Keys(r)) {
		if name != "HEAD" && isObjectID(r[name]) {
			out = fmt.Appendf(out, "%s %s\n", r[name], name)
		}
	}
	return out
}

func (r refs) add(name, value string) error {
	target, isSymbolic := strings.CutPrefix(value, symbolic)
	if name != "HEAD" && !isRefName(name) || !isObjectID(value) && (!isSymbolic || !isRefName(target)) {
		return fmt.Errorf("ref %q is damaged", name)
	}
	r[name] = value
	return nil
}

func isObjectID(s string) bool {
	return (len(s) == 40 || len(s) == 64) && strings.Trim(s, "0123456789abcdef") == ""
}

func isRefName(name string) bool {
	return strings.HasPrefix(name, "refs/") && !strings.HasSuffix(name, "/") &&
		!strings.Contains(name, "..") && !strings.Contains(name, "/.") && !strings.Contains(name, "//") &&
		!strings.ContainsFunc(name, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\x7f~^:?*[\\", r) })
}

// readRefs reads loose and packed refs. It passes the error for a damaged ref to
// onDamage, which decides whether to fail. A damaged HEAD always fails.
func readRefs(own, common folder, onDamage func(error) error) (refs, error) {
	// Read loose refs first. In the other order, a ref that git is packing meanwhile
	// would be missed.
	all := refs{}
	unwatched := common
	unwatched.watch = nil // watching the folders is enough: git updates a ref by a rename
	err := common.walk("refs", func(name string, isDir bool) (bool, error) {
		if isDir || strings.HasSuffix(name, ".lock") {
			return true, nil
		}
		value, err := unwatched.readLine(name)
		if err == nil {
			err = all.add(name, value)
		}
		return false, onDamage(err)
	})
	if err != nil {
		return nil, err
	}
	packed, err := common.read("packed-refs", maxTable)
	if err != nil {
		return nil, err
	}
	for line := range strings.Lines(string(packed)) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if line[0] == '#' || line[0] == '^' || all[name] != "" {
			continue
		}
		if err := onDamage(all.add(name, id)); err != nil {
			return nil, err
		}
	}
	head, err := own.readLine("HEAD")
	if err != nil {
		return nil, err
	}
	return all, all.add("HEAD", head)
}

func (p Private) hostRefs(ctx context.Context, r *repository, c config) (refs, error) {
	if c.reftable() {
		return p.cachedReftableRefs(ctx, r, c.format())
	}
	// Git skips damaged refs too.
	return readRefs(r.own, r.common, func(error) error { return nil })
}
