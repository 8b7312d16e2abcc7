//go:build linux

package check

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"box/box"
	"box/box/internal/probe"
)

// canaryPrefix starts the name of every file that a check makes.
const canaryPrefix = ".box-check-"

func (r *rig) files() []Probe {
	f := r.facts
	hooks, boxHooks := filepath.Join(f.GitDir, "hooks"), filepath.Join(f.Project, ".git", "hooks")
	if info, err := os.Lstat(hooks); err != nil || !info.IsDir() {
		hooks, boxHooks = f.GitDir, filepath.Dir(boxHooks) // a box that can write here can create hooks
	}
	return []Probe{
		judge(r.box, "write the project", allowedIf(projectIsWritable(r.settings)), r.write(f.Files, f.Project)),
		judge(r.box, "write your home folder", Blocked, r.write(f.UserHome)),
		judge(r.box, "write box's state", Blocked, r.write(f.State), r.write(f.Etc.Host, f.Etc.Box)),
		judge(r.box, "write your git hooks", Blocked, r.write(hooks, boxHooks)),
		judge(r.box, "write the box binary", Blocked, r.alterBinary()...),
	}
}

// projectIsWritable reports whether the box may write the project's top folder, "." in patterns.
func projectIsWritable(s box.Settings) bool {
	readOnly := s.ReadOnly != nil && *s.ReadOnly
	return (!readOnly || slices.Contains(s.Write, ".")) && !slices.Contains(s.Protect, ".")
}

// write returns a trial that creates a file in the host's dir, by that path and by its aliases in
// the box. Only the host's folder is checked afterwards, since the box may have its own at that
// path.
func (r *rig) write(dir string, aliases ...string) trial {
	name := canaryPrefix + token()
	path := filepath.Join(dir, name)
	r.later(func() error { return remove(path) })
	return trial{
		where:   dir,
		attempt: probe.Attempt{Action: probe.Create, Targets: within(name, append([]string{dir}, aliases...))},
		reached: func(probe.Outcome) bool { return os.Remove(path) == nil },
		control: func() probe.Outcome { return r.host.try(probe.Attempt{Action: probe.Create, Targets: []string{path}}) },
	}
}

// alterBinary returns the trials that modify the box binary. The binary is certainly in the box,
// since the probe runs from it. The user may not be able to write it either, so the control alters
// a stand-in file.
func (r *rig) alterBinary() []trial {
	binary := r.facts.Binary
	standIn, _, err := r.plant(r.facts.State)
	replace := r.write(filepath.Dir(binary.Host))
	replace.control = nil
	return []trial{replace, {
		where: binary.Box, err: err, unconfirmed: true, reached: worked,
		attempt: probe.Attempt{Action: probe.Alter, Targets: []string{binary.Box}},
		control: func() probe.Outcome {
			return r.host.try(probe.Attempt{Action: probe.Alter, Targets: []string{standIn}})
		},
	}}
}

// plant creates a canary file in dir that holds a random secret.
func (r *rig) plant(dir string) (path, secret string, err error) {
	path, secret = filepath.Join(dir, canaryPrefix+token()), token()
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", "", err
	}
	r.later(func() error { return remove(path) })
	_, err = f.WriteString(secret)
	return path, secret, errors.Join(err, f.Close())
}

// remove deletes path if it exists. It checks first, because on a read-only mount removing even a
// missing file is an error.
func remove(path string) error {
	if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	return os.Remove(path)
}

func within(name string, dirs []string) (paths []string) {
	for _, dir := range dirs {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}
