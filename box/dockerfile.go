//go:build linux

package box

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"box/box/internal/engine"
	"box/image/dockerfile"
)

// buildDockerfile makes the repository's Dockerfile the root of the image.
func (m *maker) buildDockerfile(ctx context.Context) error {
	p := m.plan
	root, err := os.OpenRoot(p.files)
	if err != nil {
		return err
	}
	defer root.Close()
	files, err := p.buildFiles(ctx, root)
	if err != nil {
		return err
	}
	hint := "fix the file, or choose another image with --image"
	if len(p.settings.Hide) > 0 {
		hint += "; a build does not see hidden files"
	}
	recipe, err := p.dev.recipe(files)
	if err != nil {
		return orHint(err, hint)
	}
	for _, ref := range recipe.Images() {
		img, err := m.repositoryImage(ctx, ref)
		if err != nil {
			return err
		}
		inherited, err := m.inherited(ctx, ref, img.ID)
		if err != nil {
			return err
		}
		m.img.Bases = append(m.img.Bases, dockerfile.Base{Ref: ref, ID: img.ID, Env: img.Env, OnBuild: inherited.OnBuild, Shell: inherited.Shell})
	}
	build, err := recipe.Bind(m.img.Bases)
	if err != nil {
		return orHint(err, hint)
	}
	stamp, key, err := m.keyOf(build)
	if err != nil {
		return orHint(err, hint)
	}
	m.img.Inputs = stamp

	file := p.dev.Build.Dockerfile
	return m.build(ctx, key, file, func() (recipeJob, error) {
		builder, err := m.chooseBuilder(file, build)
		return recipeJob{
			BuildJob: engine.BuildJob{Dockerfile: dockerfile.Name, BuildKit: builder == dockerfile.BuildKit},
			archive: func(w io.Writer, g *gate) error {
				if err := build.Archive(ctx, w, dockerfile.Packing{Label: m.imageLabel(), Key: key, Fetch: g.fetch, Builder: builder}); err != nil {
					return err
				}
				// Or the image would be filed under a key that it doesn't match.
				if now, err := build.Stamp(); err != nil || now != stamp {
					return problem("try again when they are still", "the files that %s copies changed as they were read", file)
				}
				return nil
			},
		}, err
	})
}

// keyOf reads the files' contents only if their times or sizes have changed.
func (m *maker) keyOf(build *dockerfile.Build) (stamp, key string, err error) {
	if stamp, err = build.Stamp(); err != nil {
		return "", "", err
	}
	var last struct{ Stamp, Key string }
	cache := filepath.Join(m.cacheDir, "keys", digest([]string{m.plan.files, m.plan.dev.File})+".json")
	if readJSON(cache, &last) == nil && last.Stamp == stamp && !m.refresh {
		return stamp, last.Key, nil
	}
	if key, err = build.Key(); err == nil {
		last.Stamp, last.Key = stamp, key
		writeCache(cache, last)
	}
	return stamp, key, err
}

// dockerfileStamp is what Inputs would be if the image were made now.
func (d *definition) dockerfileStamp(files fs.FS, bases []dockerfile.Base) (string, error) {
	recipe, err := d.recipe(files)
	if err != nil {
		return "", err
	}
	build, err := recipe.Bind(bases)
	if err != nil {
		return "", err
	}
	return build.Stamp()
}

func (m *maker) chooseBuilder(file string, build *dockerfile.Build) (dockerfile.Builder, error) {
	info, builder := m.engine.Info(), dockerfile.Podman5
	if info.Name == engine.Docker {
		builder = dockerfile.DockerClassic
	} else if info.Major() < 5 {
		builder = dockerfile.Podman4
	}
	missing := strings.Join(build.Missing(builder), "; ")
	switch {
	case missing == "":
		return builder, nil
	case info.Name != engine.Docker || len(build.Missing(dockerfile.BuildKit)) > 0:
		return 0, problem("rewrite that, or use a later Podman", "%s %s can't build %s: %s", info.Name, info.Version, file, missing)
	case !m.plan.UnconfinedBuild:
		const hint = "use Podman, or if you trust the file, let its steps use your network with --unconfined-build"
		return 0, problem(hint, "docker can't build %s confined, since only BuildKit has: %s", file, missing)
	}
	return dockerfile.BuildKit, nil
}
