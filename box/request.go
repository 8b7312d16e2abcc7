//go:build linux

package box

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"box/box/internal/disk"
	"box/worktree"
)

// saved are the settings that a box was last asked for. The config file and
// the repository are not among them, so that narrowing those narrows every box.
type saved struct {
	Flags Settings `json:"flags"`
	Env   Settings `json:"env"`
	// File is what Options.SettingsFile held.
	File Settings `json:"file,omitzero"`
}

// A request is Options, checked and combined with every other source of settings.
type request struct {
	Options
	project string
	// worktree is the folder of the named box's worktree, if it has one.
	worktree string
	user     userConfig
	saved    saved
	settings Settings
	origins  map[string][]string
	// ignored is what the settings file asks for in vain.
	ignored []Omitted

	// dev is nil if no devcontainer.json applies.
	dev     *definition
	consent *consent
	// unreadable is why that file was passed over, to join a box that is running.
	unreadable error
}

// A layer is one source of settings.
type layer struct {
	origin   string
	settings Settings
}

func (h *host) request(ctx context.Context, o Options) (*request, error) {
	dir, err := filepath.Abs(o.Dir)
	if err == nil {
		o.Dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, problem("change to a folder that exists", "can't find the current folder: %w", err)
	}
	o.Worktree = o.Worktree || o.From != ""
	r := &request{Options: o, project: worktree.Find(o.Dir, h.home)}

	flags, err := o.Settings.normalized(o.Dir, h.home)
	if err != nil {
		return nil, err
	}
	env, err := Settings{Engine: os.Getenv("BOX_ENGINE"), Image: os.Getenv("BOX_IMAGE")}.normalized("", h.home)
	if err != nil {
		return nil, fmt.Errorf("BOX_ENGINE or BOX_IMAGE: %w", err)
	}
	if r.user, err = h.readConfig(); err != nil {
		return nil, err
	}
	file := r.user.settings
	var before saved
	if o.Name != "" {
		if before, err = h.adopt(r); err != nil {
			return nil, err
		}
	}
	if h.checkProject(r.project) == nil {
		h.project = r.project
	}
	var inForce Settings
	if r.dev, r.unreadable = h.readDefinition(ctx, r, before, flags); r.unreadable != nil {
		rec := h.runningBox(r)
		if rec == nil || h.readOnly || flags.Devcontainer != "" {
			return nil, r.unreadable
		}
		r.Reporter.notice(fmt.Sprintf("%v; joining the box as it is", r.unreadable))
		file, inForce = Settings{}, rec.Settings
	}
	if r.dev != nil && flags.Devcontainer != "" {
		flags.Devcontainer = r.dev.File
	}
	r.saved = saved{Flags: flags.over(before.Flags), Env: env.over(before.Env), File: before.File}
	if o.SettingsFile != "" {
		if r.saved.File, err = h.readSettingsFile(r); err != nil {
			return nil, err
		}
	}
	if r.saved.File.Exact {
		file = file.narrowed()
	}
	r.consent = &consent{host: h, request: r, file: cmp.Or(r.config().File, inForce.Devcontainer)}

	if r.dev.namesImage() {
		file.Image = "" // a default for projects that name none
	}
	weak := []layer{{"default", defaultSettings()}, {h.configFile(), file}, {"the running box", inForce}}
	strong := []layer{
		{cmp.Or(o.SettingsFile, "box "+o.Name), r.saved.File}, {"box " + o.Name, before.Env},
		{"environment", env}, {"box " + o.Name, before.Flags}, {"flag", flags},
	}
	if r.dev != nil {
		h.dropUnknownBundles(r.dev)
		granted, err := r.negotiate(ctx, merge(weak), merge(strong))
		if err != nil {
			return nil, err
		}
		weak = append(weak, layer{r.dev.File, granted})
	}
	r.settings, r.origins = merge(slices.Concat(weak, strong)).within(r.project), origins(slices.Concat(weak, strong))
	if len(flags.Write)+len(r.saved.File.Write) > 0 && !r.settings.Exact && !isOn(r.settings.ReadOnly) {
		return nil, problem("add --read-only; for a path outside the project, use --mount PATH:rw", "--write opens part of a read-only project, and this one is writable")
	}
	return r, cmp.Or(r.guardSettingsFile(), h.checkBundles(r.settings.Bundles))
}

// runningBox returns the record of the box that r would join, or nil.
func (h *host) runningBox(r *request) *record {
	s := state{h, cmp.Or(r.Name, namePrefix(r.project)+"1")}
	rec, err := s.load()
	if err != nil || r.New || r.Remove || r.Worktree && r.Name == "" || rec.Project != r.project || !s.busy() {
		return nil
	}
	return rec
}

// merge takes the layers weakest first.
func merge(layers []layer) (all Settings) {
	for _, l := range layers {
		all = l.settings.over(all)
	}
	return all
}

func origins(layers []layer) map[string][]string {
	from := map[string][]string{}
	for _, l := range layers {
		for _, key := range l.settings.keys() {
			if !addsUp(key) {
				from[key] = nil
			}
			from[key] = append(from[key], l.origin)
		}
	}
	return from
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
	// Another command is still making its worktree, or was killed at it.
	unmade := s.repo(rec).Unmade()
	if r.From != "" && (r.From != rec.From || !unmade) || r.Worktree && !rec.Worktree {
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
	if r.project = rec.Project; unmade {
		r.Worktree, r.From = true, rec.From
	} else if rec.Worktree {
		r.worktree = s.repo(rec).Files()
	}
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
