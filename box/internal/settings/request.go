//go:build linux

package settings

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"box/box/internal/host"
	"box/box/internal/report"
	"box/devcontainer"
	"box/worktree"
	"box/worktree/hint"
)

// Input is what the caller asks for. The fields mean the same as in box.Options.
type Input struct {
	Dir, Name             string
	New, Remove, Worktree bool
	From                  string
	// Flags are the strongest layer of settings.
	Flags        Settings
	SettingsFile string

	Trust   *bool
	Ask     func(ctx context.Context, file string, wishes []Wish) (yes bool, err error)
	AskHost func(ctx context.Context, q HostQuestion) (HostAnswer, error)
	// DryRun means that no answer is stored.
	DryRun   bool
	Reporter report.Reporter
}

// A Request is an Input that has been checked, and combined with every other source of settings.
type Request struct {
	Input
	Host    *host.Host
	Project string

	// Settings are the ones in force, and Origins says by key where each came from.
	Settings Settings
	Origins  map[string][]string
	// Saved are the layers that the box keeps for its next start.
	Saved Saved
	// UserConfig is the user's config file.
	UserConfig ConfigFile
	// Ignored is what the settings file asks for and box doesn't do.
	Ignored []devcontainer.Omitted

	// Dev is nil if no devcontainer.json applies.
	Dev     *Definition
	Consent *Consent
	// Unreadable is why devcontainer.json could not be read. A running box can be joined even so, but none can start.
	Unreadable error

	// worktreeDir is the folder of the named box's worktree, if it has one.
	worktreeDir string
}

// Saved are the settings that a box was last asked for. The config file and
// the repository are not among them, so that narrowing those narrows every box.
type Saved struct {
	Flags Settings `json:"flags"`
	Env   Settings `json:"env"`
	// File is what Input.SettingsFile held.
	File Settings `json:"file,omitzero"`
}

// A layer is one source of settings.
type layer struct {
	origin   string
	settings Settings
}

// Resolve works out the settings that in leads to. It may ask for consent.
func Resolve(ctx context.Context, h *host.Host, boxes Boxes, in Input) (r *Request, err error) {
	if r, err = newRequest(h, in); err != nil {
		return nil, err
	}
	flags, err := Clean(in.Flags, r.Dir, h.Home)
	if err != nil {
		return nil, err
	}
	env, err := Clean(Settings{Engine: os.Getenv("BOX_ENGINE"), Image: os.Getenv("BOX_IMAGE")}, "", h.Home)
	if err != nil {
		return nil, fmt.Errorf("BOX_ENGINE or BOX_IMAGE: %w", err)
	}
	if r.UserConfig, err = ReadConfigFile(h); err != nil {
		return nil, err
	}
	before, err := r.adoptNamedBox(boxes)
	if err != nil {
		return nil, err
	}
	if h.CheckProject(r.Project) == nil {
		h.SetProject(r.Project)
	}

	config, running := r.UserConfig.Settings, Settings{}
	if r.Dev, r.Unreadable = r.readDefinition(ctx, boxes, flags, before.Flags.Devcontainer); r.Unreadable != nil {
		if running, err = r.joinAsItIs(boxes); err != nil {
			return nil, err
		}
		config = Settings{}
	}
	if r.Dev != nil && flags.Devcontainer != "" {
		flags.Devcontainer = r.Dev.Config.File
	}
	r.Saved = Saved{Flags: Merge(before.Flags, flags), Env: Merge(before.Env, env), File: before.File}
	if r.SettingsFile != "" {
		if r.Saved.File, err = r.readSettingsFile(); err != nil {
			return nil, err
		}
	}
	if r.Saved.File.Exact {
		config.Domains, config.Mounts, config.Write = nil, nil, nil // an exact file's lists are complete
	}
	if r.Dev.NamesImage() {
		config.Image = "" // it is only a default, for projects that name no image
	}

	r.Consent = &Consent{request: r, file: cmp.Or(r.Devcontainer().File, running.Devcontainer)}
	err = r.combine(ctx,
		[]layer{{"default", Defaults()}, {h.ConfigFile(), config}, {"the running box", running}},
		[]layer{
			{cmp.Or(r.SettingsFile, "box "+r.Name), r.Saved.File}, {"box " + r.Name, before.Env},
			{"environment", env}, {"box " + r.Name, before.Flags}, {"flag", flags},
		})
	if err != nil {
		return nil, err
	}
	if len(flags.Write)+len(r.Saved.File.Write) > 0 && !r.Settings.Exact && !IsOn(r.Settings.ReadOnly) {
		return nil, hint.Errorf("add --read-only; for a path outside the project, use --mount PATH:rw", "--write opens part of a read-only project, and this one is writable")
	}
	return r, cmp.Or(r.protectSettingsFile(), r.checkBundles())
}

func newRequest(h *host.Host, in Input) (*Request, error) {
	dir, err := filepath.Abs(in.Dir)
	if err == nil {
		in.Dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, hint.Errorf("change to a folder that exists", "can't find the current folder: %w", err)
	}
	in.Worktree = in.Worktree || in.From != ""
	return &Request{Input: in, Host: h, Project: worktree.Find(in.Dir, h.Home)}, nil
}

// combine sets Settings and Origins. What the repository may have goes between
// the user's weak layers and their strong ones. Each list has its weakest first.
func (r *Request) combine(ctx context.Context, weak, strong []layer) error {
	if r.Dev != nil {
		r.dropUnknownBundles()
		granted, err := r.negotiate(ctx, mergeLayers(weak), mergeLayers(strong))
		if err != nil {
			return err
		}
		weak = append(weak, layer{r.Dev.Config.File, granted})
	}
	layers := slices.Concat(weak, strong)
	r.Settings, r.Origins = relativeTo(r.Project, mergeLayers(layers)), map[string][]string{}
	for i, l := range layers {
		for _, d := range table {
			if isSet := d.field.isSet(&layers[i].settings); isSet && d.field.isList {
				r.Origins[d.Key] = append(r.Origins[d.Key], l.origin)
			} else if isSet {
				r.Origins[d.Key] = []string{l.origin}
			}
		}
	}
	return nil
}

func mergeLayers(layers []layer) Settings {
	all := make([]Settings, len(layers))
	for i, l := range layers {
		all[i] = l.settings
	}
	return Merge(all...)
}
