package box

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"box/box/internal/disk"
	"box/image"
	"box/worktree"
)

// Options say which box to use and how to shape it.
type Options struct {
	// Dir is where commands start, and what the project is found from. By
	// default it is the current folder.
	Dir string
	// Name picks or names a box, and starts from its saved settings.
	Name string
	// New makes another box even if the project has one.
	New bool
	// Remove makes [Box.Close] remove the box, unless it holds work. It implies New.
	Remove bool
	// Worktree makes a new box work in a git worktree of its own, on the branch
	// box/NAME, and leaves the project's folder alone. Without Name it implies New.
	Worktree bool
	// From is the commit that the worktree starts at. It implies Worktree.
	From string

	// Settings are stronger than the environment and the config file.
	Settings Settings
	Reporter Reporter
}

// saved are the settings that a box was last asked for. The config file is
// not among them, so that narrowing it narrows every box.
type saved struct {
	Flags Settings `json:"flags"`
	Env   Settings `json:"env"`
}

// A request is Options, checked and combined with every other source of settings.
type request struct {
	Options
	project  string
	saved    saved
	settings Settings
	origins  map[string][]string
}

func (h *host) request(o Options) (*request, error) {
	dir, err := filepath.Abs(o.Dir)
	if err == nil {
		o.Dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, problem("change to a folder that exists", "can't find the current folder: %w", err)
	}
	o.Worktree = o.Worktree || o.From != ""
	r := &request{Options: o, project: worktree.Find(o.Dir, h.home), origins: map[string][]string{}}

	flags, err := o.Settings.normalized(o.Dir, h.home)
	if err != nil {
		return nil, err
	}
	env, err := Settings{Engine: os.Getenv("BOX_ENGINE"), Image: os.Getenv("BOX_IMAGE")}.normalized("", h.home)
	if err != nil {
		return nil, fmt.Errorf("BOX_ENGINE or BOX_IMAGE: %w", err)
	}
	file, err := readConfigFile(h.configFile(), h.home)
	if err != nil {
		return nil, err
	}
	var before saved
	if o.Name != "" {
		if before, err = h.adopt(r); err != nil {
			return nil, err
		}
	}

	r.saved = saved{Flags: flags.over(before.Flags), Env: env.over(before.Env)}
	for _, layer := range []struct {
		origin   string
		settings Settings
	}{
		{"default", defaultSettings()}, {h.configFile(), file}, {"box " + o.Name, before.Env},
		{"environment", env}, {"box " + o.Name, before.Flags}, {"flag", flags},
	} {
		r.settings = layer.settings.over(r.settings)
		for _, key := range layer.settings.keys() {
			if key != "domains" && key != "mounts" {
				r.origins[key] = nil
			}
			r.origins[key] = append(r.origins[key], layer.origin)
		}
	}
	return r, nil
}

// adopt points r at the project of the box that it names, if that exists.
func (h *host) adopt(r *request) (saved, error) {
	s, err := h.state(r.Name)
	if err != nil {
		return saved{}, err
	}
	rec, err := s.load()
	if errors.Is(err, ErrNotFound) {
		return saved{}, nil
	} else if err != nil {
		return saved{}, err
	}
	if r.From != "" || r.Worktree && !rec.Worktree {
		return saved{}, problem("choose another name, or leave out --worktree and --from to use it", "a box named %s exists", r.Name)
	}
	if err := s.checkProjectExists(rec); err != nil {
		return saved{}, err
	}
	if !disk.Within(r.Dir, rec.Project) {
		if _, err := os.Lstat(filepath.Join(r.project, ".git")); err == nil && r.project != h.home {
			return saved{}, problem("run the command from there, or choose another name", "%s belongs to another project, %s", r.Name, rec.Project)
		}
		r.Reporter.notice(fmt.Sprintf("starting in %s, the project of %s", rec.Project, r.Name))
		r.Dir = rec.Project
	}
	r.project = rec.Project
	rec.Saved.Flags.Mounts = slices.DeleteFunc(rec.Saved.Flags.Mounts, func(mount string) bool {
		path, _ := splitMount(mount)
		_, err := os.Stat(path)
		if err != nil {
			r.Reporter.notice(fmt.Sprintf("%s no longer mounts %s, which is gone", r.Name, path))
		}
		return err != nil
	})
	return rec.Saved, nil
}

// A Config is what a box would be started with.
type Config struct {
	Project  string   `json:"project"`
	Settings Settings `json:"settings"`
	// Origins lists, by JSON key, where each setting came from.
	Origins map[string][]string `json:"origins"`
	// File is the path of the user's config file, which need not exist.
	File  string `json:"file"`
	Image string `json:"image"`
	// ProjectDomains are the hosts allowed for all of the project's boxes.
	ProjectDomains []string `json:"project_domains"`

	Features    []string  `json:"features"`
	Ignored     []Omitted `json:"ignored"`
	Unsupported []Omitted `json:"unsupported"`
}

// Omitted is something that a project asks for and box does not do.
type Omitted struct {
	Field  string `json:"field"`
	Reason string `json:"reason"`
}

// Resolve returns the settings that o leads to. It starts nothing, and needs no engine.
func Resolve(o Options) (Config, error) {
	h, err := newHost()
	if err != nil {
		return Config{}, err
	}
	r, err := h.request(o)
	if err != nil {
		return Config{}, err
	}
	if _, err := h.userMounts(r.project, r.settings.Mounts); err != nil {
		return Config{}, err
	}
	grants, err := h.projectGrants()
	if err != nil {
		return Config{}, err
	}
	c := Config{
		Project: r.project, Settings: r.settings, Origins: r.origins, File: h.configFile(),
		Image: cmp.Or(r.settings.Image, image.BaseTag()), ProjectDomains: union(grants.Domains[r.project]),
		Features: []string{}, Ignored: []Omitted{}, Unsupported: []Omitted{},
	}
	for _, name := range []string{".devcontainer", ".devcontainer.json"} {
		if _, err := os.Lstat(filepath.Join(r.project, name)); err == nil {
			c.Unsupported = append(c.Unsupported, Omitted{name, "box does not read devcontainer files; choose an image with --image"})
		}
	}
	return c, nil
}
