//go:build linux

package box

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"

	"box/devcontainer"
	"box/devcontainer/jsonc"
	"box/image/dockerfile"
	"box/worktree"
)

// A definition is a project's devcontainer.json, read. All of it is untrusted.
type definition struct {
	*devcontainer.Config
	// wanted is its customizations, before any consent.
	wanted Settings
	// images are those that it names, or that its Dockerfile does.
	images []string
	// unbuildable waits for a start, so that a running box can still be joined.
	unbuildable error
	notices     []string
}

const withoutDevcontainer = "fix the file, or go without it with --config none"

func (d *definition) namesImage() bool { return d != nil && (d.Image != "" || d.Build != nil) }

// usesOwnImage reports whether the repository chooses the image.
func (r *request) usesOwnImage() bool { return r.dev.namesImage() && r.settings.Image == "" }

// readDefinition reads from the files that the box will see.
func (h *host) readDefinition(ctx context.Context, r *request, chosen saved, flags Settings) (*definition, error) {
	flag, before := flags.Devcontainer, chosen.Flags.Devcontainer
	if cmp.Or(flag, before) == NoDevcontainer {
		return nil, nil
	}
	root, err := os.OpenRoot(cmp.Or(r.worktree, r.project))
	if err != nil {
		return nil, withHint(err, "check that the folder exists and is readable")
	}
	defer root.Close()
	if !r.Worktree || r.worktree != "" {
		d, err := r.readFrom(root.FS(), flag, before)
		if errors.Is(err, errSeveralFiles) {
			if last := h.lastChoice(r.project); last != "" && r.findNamed(root.FS(), last) == last {
				return r.readFrom(root.FS(), "", last)
			}
		}
		return d, err
	}

	repo := worktree.Private{Project: r.project, Git: h.git, Readable: mountPaths(flags.Mounts)}
	commit, err := repo.OpenCommit(ctx, r.From)
	if err != nil {
		return nil, explainGit(err, r.Name)
	}
	defer commit.Close()
	d, err := r.readFrom(commit, flag, before)
	if local, _ := devcontainer.Find(root.FS()); d == nil && err == nil && len(local) > 0 && r.From == "" {
		r.Reporter.notice(local[0] + " is not committed, so the worktree goes without it")
	}
	return d, err
}

func (r *request) readFrom(files fs.FS, flag, before string) (*definition, error) {
	file, others, err := r.chooseFile(files, flag, before)
	if file == "" || err != nil {
		return nil, err
	}
	config, err := devcontainer.Read(devcontainer.Project{Files: files, Path: r.project, ID: digest(r.project)}, file)
	if err != nil {
		return nil, orHint(err, withoutDevcontainer)
	}
	d := &definition{Config: config}
	if len(others) > 0 {
		d.notices = []string{fmt.Sprintf("using %s; --config chooses another: %s", file, strings.Join(others, ", "))}
	}
	for _, customizations := range config.Box {
		s, err := readSettings(customizations, d.readWish)
		if err != nil {
			return nil, err
		}
		d.wanted = s.over(d.wanted)
	}
	if config.Build != nil {
		var recipe *dockerfile.Recipe
		if recipe, d.unbuildable = d.recipe(files); d.unbuildable == nil {
			d.images = recipe.Images()
		}
	} else if config.Image != "" {
		d.images = []string{config.Image}
	}
	return d, nil
}

// readWish reads one member of customizations.box.
func (d *definition) readWish(m jsonc.Member) (Settings, error) {
	ignore := func(reason string) (Settings, error) {
		d.Ignored = append(d.Ignored, devcontainer.Omitted{Field: "customizations.box." + m.Key, Reason: reason})
		return Settings{}, nil
	}
	_, known := configKeys[m.Key]
	switch _, near := suggestKey(m.Key); {
	case m.Key == "image":
		return ignore(`name it with the file's own "image", or with --image`)
	case m.Key == "engine":
		return ignore("only you can choose it, with --engine")
	case m.Key == "mounts":
		return ignore("only you can show a host path, with --mount")
	case slices.Contains([]string{"host_port", "host_ports", "host-port", "hostPorts"}, m.Key):
		return ignore("only you can let a box reach a port of this machine, with --host-port")
	case m.Key == "publish" || m.Key == "ports":
		return ignore("only you can open a port on this machine, with --publish")
	case slices.Contains(sections, m.Key):
		return ignore(sectionReason)
	case !known && !near: // perhaps a later version's, or another tool's
		return ignore("box has no such setting")
	}
	s, err := decodeSetting(m)
	if err != nil {
		return Settings{}, err
	}
	s.CPUs = min(s.CPUs, float64(runtime.NumCPU())) // it was written for another machine
	return s.normalized("", "")
}

func (d *definition) recipe(files fs.FS) (*dockerfile.Recipe, error) {
	b := d.Build
	return dockerfile.Load(dockerfile.Source{Files: files, Dockerfile: b.Dockerfile, Context: b.Context, Args: b.Args, Target: b.Target})
}
