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
		hooks, boxHooks = f.GitDir, filepath.Dir(boxHooks) // whoever writes here can add them
	}
	return []Probe{
		judge(r.box, "write the project", allowedIf(projectIsWritable(r.settings)), r.write(f.Files, f.Project)),
		judge(r.box, "write your home folder", Blocked, r.write(f.UserHome)),
		judge(r.box, "write box's state", Blocked, r.write(f.State), r.write(f.Etc.Host, f.Etc.Box)),
		judge(r.box, "write your git hooks", Blocked, r.write(hooks, boxHooks)),
		judge(r.box, "write the box binary", Blocked, r.alterBinary()...),
	}
}

// projectIsWritable is about its top folder, which patterns call ".".
func projectIsWritable(s box.Settings) bool {
	readOnly := s.ReadOnly != nil && *s.ReadOnly
	return (!readOnly || slices.Contains(s.Write, ".")) && !slices.Contains(s.Protect, ".")
}

// write tries to make a file in the host's dir, by that path and by any that it
// has in the box. The box may well make one in a folder of its own by that name.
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

// alterBinary needs no proof that the binary is there, as the probe runs from
// it. You may not be able to write it yourself, so the control is a stand-in.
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

// plant puts a file with a secret in dir.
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

// remove looks first, since on a read-only mount even a missing file can't be removed.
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
