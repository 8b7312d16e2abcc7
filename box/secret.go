//go:build linux

package box

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/image"
	"box/worktree/bounded"
)

const maxSecretSize = 16 << 10

// A Secret says where on the host a value comes from. With no field set there
// is none; otherwise one is. Space around the value is dropped.
type Secret struct {
	Env string `json:"env,omitempty"`
	// File is read for every request. Its path starts with / or ~/.
	File string `json:"file,omitempty"`
	// Command prints the value. It is run again after a minute, or a 401.
	Command []string `json:"command,omitempty"`
	// Read is called for every request. If it returns "", nothing is added to
	// that one. With it, File may name what it reads, which no box must see.
	Read func() (string, error) `json:"-"`
}

// String names the source. It leaves out a command's arguments, which may be secret too.
func (s Secret) String() string {
	switch {
	case s.Env != "":
		return "the variable " + s.Env
	case s.File != "":
		return "the file " + s.File
	case len(s.Command) > 0:
		return "the output of " + s.Command[0]
	case s.Read != nil:
		return "the secret"
	}
	return "no secret"
}

func (s Secret) sources() (n int) {
	for _, length := range []int{len(s.Env), len(s.File), len(s.Command)} {
		n += min(length, 1)
	}
	return n
}

// clean never quotes the value.
func (s Secret) clean(raw string) (string, error) {
	const hint = "it must hold the secret alone, on one line"
	switch value := strings.TrimSpace(raw); {
	case value == "":
		return "", problem(hint, "%s is empty", s)
	case len(raw) > maxSecretSize:
		return "", problem(hint, "%s is too long", s)
	case hasControl(value):
		return "", problem(hint, "%s has several lines or a control character", s)
	default:
		return value, nil
	}
}

func hasControl(s string) bool { return strings.ContainsFunc(s, unicode.IsControl) }

// A secretSource gives a secret's value as it is now.
type secretSource struct {
	current func(context.Context) (string, error)
	// forget drops a value that was kept.
	forget func()
}

func (h *host) secretSource(s Secret, r *request, mounts []engine.Mount) (secretSource, error) {
	source := secretSource{current: func(context.Context) (string, error) { return "", nil }, forget: func() {}}
	switch {
	case s.Read != nil:
		source.current = func(context.Context) (string, error) {
			raw, err := s.Read()
			if raw == "" || err != nil {
				return "", err
			}
			return s.clean(raw)
		}
		if s.File != "" {
			return source, h.checkSecretFile(filepath.Clean(h.expandHome(s.File)), r, mounts)
		}
	case s.Env != "":
		if slices.Contains(inherited, s.Env) {
			return source, problem("keep the secret in another variable", "every box is given %s", s)
		}
		if os.Getenv(s.Env) == "" {
			return source, problem("set it first: export "+s.Env+"=...", "%s is not set", s)
		}
		source.current = func(context.Context) (string, error) { return s.clean(os.Getenv(s.Env)) }
	case s.File != "":
		path := filepath.Clean(h.expandHome(s.File))
		source.current = func(context.Context) (string, error) { return s.readFile(path) }
		return source, h.checkSecretFile(path, r, mounts)
	case len(s.Command) > 0:
		return h.secretCommand(s, r)
	}
	return source, nil
}

func (h *host) expandHome(path string) string {
	if strings.HasPrefix(path, "~/") {
		return h.home + path[1:]
	}
	return path
}

// boxWritable lists the folders that this box or any other could change.
func (h *host) boxWritable(r *request) []string {
	return slices.Concat(h.untrusted(), r.settings.writablePaths(), []string{r.project})
}

// checkSecretFile refuses a file that the box could read, or swap for another.
func (h *host) checkSecretFile(path string, r *request, mounts []engine.Mount) error {
	const hint = "keep it outside projects and mounts, as in ~/.config"
	seen := h.boxWritable(r)
	if link := symlinkWithin(path, seen, 0); link != "" {
		return problem(hint, "a box can change the symlink %s", link)
	}
	for _, m := range mounts {
		seen = append(seen, m.Source)
	}
	// With no image named, box may fall back on the host's.
	if s := r.settings; s.Image == image.Host || s.Image == "" || s.Engine == engine.Bubblewrap {
		seen = append(seen, h.findSystem(nil).Folders...)
	}
	physical := disk.Resolve(path)
	if i := slices.IndexFunc(seen, func(dir string) bool { return disk.Within(physical, dir) }); i >= 0 {
		return problem(hint, "a box could read %s, since it sees %s", path, seen[i])
	}
	return nil
}

func (s Secret) readFile(path string) (string, error) {
	text, err := bounded.ReadFile(path, maxSecretSize)
	if err != nil {
		return "", withHint(err, "put the secret in that file, or name another")
	}
	return s.clean(string(text))
}
