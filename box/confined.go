//go:build linux

package box

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/worktree/lock"
)

// A recipeJob is a build that still lacks its tag, its network and its context.
type recipeJob struct {
	engine.BuildJob
	archive func(io.Writer, *gate) error
}

// imageLabel marks all that box builds, so that Prune can find it.
func (h *host) imageLabel() string { return labelOwner + "=" + h.owner() }

// buildingFile is held by each build, whose steps no box uses yet.
func (h *host) buildingFile() string { return filepath.Join(h.cacheDir, "building") }

// build moves the maker on to the image that key stands for, and builds that if no one has.
func (m *maker) build(ctx context.Context, key, what string, prepare func() (recipeJob, error)) error {
	// With the owner, so that no other user of a shared daemon supplies it by accident.
	tag := "localhost/box-image-" + m.owner() + ":" + key
	img, err := m.engine.Image(ctx, tag)
	if errors.Is(err, engine.ErrNoImage) || err == nil && m.refresh {
		var job recipeJob
		if job, err = prepare(); err != nil {
			return err
		}
		job.Tag = tag
		if err := m.buildOnce(ctx, key, what, job); err != nil {
			return err
		}
		img, err = m.engine.Image(ctx, tag)
	}
	m.img.Image, m.img.Name, m.img.uses = img, tag, append(m.img.uses, img.ID)
	return err
}

func (m *maker) inherited(ctx context.Context, name, id string) (engine.Inherited, error) {
	inherited, err := m.engine.Inherited(ctx, id)
	if err != nil {
		return inherited, problem("pull it again, or use another engine", "can't tell whether a build on %s would stay confined: %w", name, err)
	}
	return inherited, nil
}

func (m *maker) buildOnce(ctx context.Context, key, what string, job recipeJob) error {
	// The build's allowlist may be waiting on these.
	if err := m.plan.consent.settle(ctx, m.img.Asks); err != nil {
		return err
	}
	dir := filepath.Join(m.cacheDir, "builds", key)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return withHint(err, "set XDG_CACHE_HOME to a folder that you can write to")
	}
	hold, err := disk.Hold(m.buildingFile())
	if err != nil {
		return err
	}
	defer hold.Close()
	return m.plan.Reporter.during("building "+what, func(detail func(string)) error {
		held, err := lock.Folder(ctx, lock.Build, dir)
		if err != nil {
			return err
		}
		defer held.Close()
		if _, err := m.engine.Image(ctx, job.Tag); err == nil && !m.refresh {
			return nil // another box got there first
		}
		g, err := m.openGate(ctx)
		if err != nil {
			return err
		}
		log := tail{each: detail}
		job.Progress = log.add
		declined, err := m.asker("building "+what, g).during(ctx, func(ctx context.Context) error { return m.runBuild(ctx, what, job, g) })
		refused := joinHosts(g.close(context.WithoutCancel(ctx), m.box), declined)
		if err == nil || ctx.Err() != nil {
			return errors.Join(err, context.Cause(ctx))
		}
		log.show(m.plan.Reporter)
		return m.explainBuild(fmt.Errorf("building %s: %w", what, err), refused)
	})
}

func (m *maker) runBuild(ctx context.Context, what string, job recipeJob, g *gate) error {
	archive, err := os.Create(g.file("context.tar"))
	if err != nil {
		return err
	}
	defer archive.Close()
	if err := job.archive(archive, g); err != nil {
		return err
	}
	if _, err := archive.Seek(0, io.SeekStart); err != nil {
		return err
	}
	job.Context, job.NoCache, job.Labels = archive, m.refresh, append(job.Labels, m.imageLabel())
	if job.Unconfined = m.plan.UnconfinedBuild; job.Unconfined {
		m.plan.Reporter.notice("building " + what + " unconfined: its steps can reach all that you can")
		job.Args = hostProxyArgs()
	} else {
		stop, err := g.watch()
		if err != nil {
			return err
		}
		defer stop()
		job.Network, job.Args = g.network, proxyEnv()
	}
	return m.engine.Build(ctx, job.BuildJob)
}

func (m *maker) explainBuild(err error, refused []string) error {
	if len(refused) == 0 {
		return orHint(err, "fix the step that failed; the steps before it are cached")
	}
	failure := m.plan.refusedError(err, refused, true)
	if withheld := without(m.img.Asks, m.plan.consent.granted); len(withheld) > 0 {
		failure.Advice = append(failure.Advice, "--trust lets the project "+sentence(withheld))
	}
	return failure
}

func hostProxyArgs() (args []string) {
	for _, name := range []string{"http_proxy", "https_proxy", "no_proxy"} {
		if value := proxyVariable(name); value != "" {
			args = append(args, name+"="+value)
		}
	}
	return args
}
