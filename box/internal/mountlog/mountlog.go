//go:build linux

// Package mountlog records what a box changes in its writable mounts.
//
// A small mount gets checkpoints, as the project does. A large one is never
// copied and costs a run nothing: its changes are found later, by their time
// stamps, which can't tell what a file held or name one that is gone.
package mountlog

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"box/box/internal/disk"
	"box/box/internal/repos"
	"box/box/internal/runs"
	"box/worktree/checkpoint"
)

// A Log belongs to one box. The caller holds a lock around every call.
type Log struct {
	// Dir keeps the records, out of the box's reach.
	Dir string
	// Project is left out of a mount that holds it.
	Project string
	// Masked lists the host paths that the box has had no way to write.
	Masked []string
}

// A Report is what changed in one mount. Its paths are absolute.
type Report struct {
	Mount   string
	Changes []checkpoint.Change
	// Large means that the changes were found by time stamps alone.
	Large bool
}

// What the folder of one mount holds.
const (
	sourceFile    = "source"  // the mount's path
	largeFile     = "large"   // exists once the mount is too large to record
	sealsFile     = "seals"   // what no run has been able to write
	markFile      = "start"   // the open run
	runsFile      = "runs"    // the others
	recordsFolder = "records" // package checkpoint's
	stageFolder   = "stage"   // a copy of a mount that is a single file
)

type mount struct {
	log         Log
	source, dir string
	// unwritable lists the paths in the mount whose changes are not the box's.
	unwritable []string
}

func (l Log) mount(source, dir string) mount {
	m := mount{log: l, source: source, dir: dir}
	paths := append([]string{l.Project}, l.Masked...)
	for _, seal := range m.seals() {
		paths = append(paths, seal.Path)
	}
	m.unwritable = slices.DeleteFunc(paths, func(path string) bool { return path == source || !disk.Within(path, source) })
	return m
}

// seals leaves out those that the host has replaced, which took the mount off them.
func (m mount) seals() (seals []repos.Seal) {
	if text, err := os.ReadFile(m.file(sealsFile)); err == nil {
		_ = json.Unmarshal(text, &seals) // without them, more is listed
	}
	return slices.DeleteFunc(seals, func(s repos.Seal) bool { return disk.Identity(s.Path) != s.Identity })
}

// saveSeals keeps the user's own git from showing as the box's work. It passes
// over a seal that an earlier run may have written, since that is still to be listed.
func (m mount) saveSeals(seals []repos.Seal) error {
	old, past, left := m.seals(), m.stamps(), maxStamps
	text, err := json.Marshal(slices.DeleteFunc(slices.Clone(seals), func(s repos.Seal) bool {
		return !disk.Within(s.Path, m.source) || !slices.Contains(old, s) && len(past.runs) > 0 && past.changedBelow(s.Path, &left)
	}))
	if err != nil {
		return err
	}
	return disk.Replace(m.file(sealsFile), text)
}

func (m mount) file(name string) string { return filepath.Join(m.dir, name) }

func (m mount) has(name string) bool {
	_, err := os.Lstat(m.file(name))
	return err == nil
}

// present is false for a mount that is gone, or that a symlink now leads away from.
func (m mount) present() bool {
	_, err := os.Lstat(m.source)
	return err == nil && disk.Resolve(m.source) == m.source
}

// each visits all mounts that the box has had, in the order of their paths.
func (l Log) each(visit func(mount) error) error {
	entries, _ := os.ReadDir(l.Dir) // most boxes have none
	dirs := map[string]string{}
	var sources []string
	for _, entry := range entries {
		dir := filepath.Join(l.Dir, entry.Name())
		if source, err := os.ReadFile(filepath.Join(dir, sourceFile)); err == nil {
			sources, dirs[string(source)] = append(sources, string(source)), dir
		}
	}
	slices.Sort(sources)
	var errs []error
	for _, source := range sources {
		if err := visit(l.mount(source, dirs[source])); err != nil {
			errs = append(errs, fmt.Errorf("the mount %s: %w", source, err))
		}
	}
	return errors.Join(errs...)
}

// Begin starts a run in which the box can write sources, but for seals. It first
// ends one that never got its End.
func (l Log) Begin(ctx context.Context, sources []string, seals []repos.Seal) error {
	errs := []error{l.End(ctx)}
	for _, source := range sources {
		// A mount within the project shows through it, even inside a mount around both.
		if slices.ContainsFunc(sources, func(outer string) bool {
			return outer != source && disk.Within(source, outer) && disk.Within(source, l.Project) == disk.Within(outer, l.Project)
		}) {
			continue
		}
		m := l.mount(source, filepath.Join(l.Dir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(source)))))
		if err := m.begin(ctx, seals); err != nil {
			errs = append(errs, fmt.Errorf("the mount %s: %w", source, err))
		}
	}
	return errors.Join(errs...)
}

func (m mount) begin(ctx context.Context, seals []repos.Seal) error {
	if err := os.MkdirAll(m.dir, 0o700); err != nil {
		return err
	}
	if err := errors.Join(disk.Replace(m.file(sourceFile), []byte(m.source)), m.saveSeals(seals)); err != nil {
		return err
	}
	err := m.withStore(func(s checkpoint.Store) error { return s.Begin(ctx) })
	return errors.Join(err, runs.Open(m.file(markFile)))
}

// End ends the open run, if there is one.
func (l Log) End(ctx context.Context) error {
	return l.each(func(m mount) error {
		if !m.has(markFile) {
			return nil
		}
		if err := m.withStore(func(s checkpoint.Store) error { return s.End(ctx) }); err != nil {
			return err
		}
		return runs.Close(m.file(markFile), m.file(runsFile))
	})
}

// Changes lists what the runs changed, an open one included. In a mount that
// is a repository, that is since the user's last commit there.
func (l Log) Changes(ctx context.Context) (reports []Report, err error) {
	err = l.each(func(m mount) error {
		r, err := m.report(ctx)
		if len(r.Changes) > 0 {
			reports = append(reports, r)
		}
		return err
	})
	return reports, err
}

func (m mount) report(ctx context.Context) (Report, error) {
	r := Report{Mount: m.source}
	err := m.withStore(func(s checkpoint.Store) (err error) {
		r.Changes, err = s.Changes(ctx, "")
		for i, c := range r.Changes {
			r.Changes[i].Path = m.top(s) + "/" + c.Path
		}
		// A store takes the .git at its top for the project's own.
		r.Changes = append(r.Changes, m.stamps().newRepository(m.source+"/.git")...)
		return err
	})
	if r.Large = m.has(largeFile); r.Large && m.present() && err == nil {
		r.Changes, err = m.stamps().changes(ctx)
	}
	// A recorded change stays even if its path is masked by now, so that the list has all that the patch does.
	r.Changes = slices.DeleteFunc(r.Changes, func(c checkpoint.Change) bool { return (r.Large || c.Ignored) && m.leavesOut(c.Path) })
	return r, err
}

func (m mount) leavesOut(path string) bool {
	return slices.ContainsFunc(m.unwritable, func(dir string) bool { return disk.Within(path, dir) })
}

// Patch writes the changes for people to read. They are on disk already, and
// not in the project, so their headers are comments, which git apply passes over.
func (l Log) Patch(ctx context.Context, w io.Writer) error {
	return l.each(func(m mount) error {
		out := &commenter{w: w}
		err := m.withStore(func(s checkpoint.Store) error {
			out.title = fmt.Sprintf("# already changed in %+q:\n", m.top(s))
			return s.Patch(ctx, "", out)
		})
		if err != nil || !m.has(largeFile) {
			return err
		}
		r, err := m.report(ctx)
		for _, c := range r.Changes {
			if err == nil {
				_, err = fmt.Fprintf(w, "# not recorded: %+q\n", c.Path)
			}
		}
		return err
	})
}
