package box

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"box/box/internal/disk"
	"box/box/internal/guest"
	"box/devcontainer"
)

// What setupFolder holds. Its lock lets one client at a time run the commands.
const (
	createdFile = "created.json"
	startedFile = "started"
	shellFile   = "shell.json"
)

// setupPatience is how long a command runs before the way around it is named.
const setupPatience = 30 * time.Second

// created counts the create-time commands that have succeeded, of those that Key stands for.
type created struct {
	Key  string
	Done int
}

// A setup runs a devcontainer's lifecycle commands in a box that has started.
type setup struct {
	box  *Box
	plan *plan
	run  *running
}

func (s setup) file(name string) string { return filepath.Join(s.box.state.file(setupFolder), name) }

func (s setup) commands(stages ...devcontainer.Stage) []devcontainer.Command {
	return slices.DeleteFunc(slices.Clone(s.run.Image.Runtime.Commands), func(c devcontainer.Command) bool {
		return !slices.Contains(stages, c.Stage)
	})
}

// finish runs what is due, and gives the box the environment that results.
func (s setup) finish(ctx context.Context) (err error) {
	if !s.plan.SkipSetup && len(s.run.Image.Runtime.Commands) > 0 {
		if err := s.runShared(ctx); err != nil {
			return err
		}
		if err := s.runEach(ctx, s.commands(devcontainer.PostAttach), nil); err != nil {
			return err
		}
	}
	s.box.env = s.environment(ctx)
	return context.Cause(ctx)
}

// runShared runs the commands that are for the box rather than for one client.
func (s setup) runShared(ctx context.Context) error {
	err := os.MkdirAll(s.file(""), 0o700)
	if err != nil {
		return err
	}
	var unlock func() error
	err = s.plan.Reporter.during("waiting for another command to set up "+s.box.Name(), func(func(string)) error {
		lock, err := disk.Lock(ctx, s.file(""))
		if err == nil {
			unlock = lock.Close
		}
		return err
	})
	if err != nil {
		return err
	}
	defer func() { _ = unlock() }()

	once := s.commands(devcontainer.OnCreate, devcontainer.UpdateContent, devcontainer.PostCreate)
	key := digest(s.run.Image.Identity + digest(once))
	var progress created
	if readJSON(s.file(createdFile), &progress) != nil || progress.Key != key || progress.Done < 0 || progress.Done > len(once) {
		progress = created{Key: key}
	}
	err = s.runEach(ctx, once[progress.Done:], func() error {
		progress.Done++
		return writeJSON(s.file(createdFile), progress, disk.ReplaceDurably)
	})
	onStart := s.commands(devcontainer.PostStart)
	if err != nil || len(onStart) == 0 || disk.Version(s.file(startedFile)) != "" {
		return err
	}
	if err := s.runEach(ctx, onStart, nil); err != nil {
		return err
	}
	return os.WriteFile(s.file(startedFile), nil, 0o600)
}

func (s setup) runEach(ctx context.Context, commands []devcontainer.Command, done func() error) error {
	for _, c := range commands {
		if err := s.runOne(ctx, c); err != nil {
			return err
		}
		if done != nil {
			if err := done(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s setup) runOne(ctx context.Context, c devcontainer.Command) error {
	r, name := s.plan.Reporter, fmt.Sprintf("the %s of %s", c.Stage, c.From)
	env := environment(s.environment(ctx))
	env.set(s.run.Workspace, "PWD")
	defer time.AfterFunc(setupPatience, func() { r.notice(name + " is still running; --skip-setup starts a box without it") }).Stop()
	log := s.box.state.logFromNow()

	return r.during("running "+name, func(detail func(string)) error {
		outputs := make([]tail, len(c.Steps))
		errs := inParallel(len(c.Steps), func(i int) error {
			outputs[i].each = detail
			return s.runStep(ctx, c.Steps[i], env, &outputs[i])
		})
		i := slices.IndexFunc(errs, func(err error) bool { return err != nil })
		if i < 0 || ctx.Err() != nil {
			return context.Cause(ctx)
		}
		outputs[i].show(r)
		entries, _ := log.next()
		return s.explain(fmt.Errorf("%s failed: %w", name, errs[i]), outputs[i].last(), s.box.state.remedies(entries))
	})
}

func (s setup) runStep(ctx context.Context, step devcontainer.Step, env []string, output *tail) error {
	args := step.Expand(containerEnv(s.plan, s.run))
	exit, err := s.box.guest.Run(ctx, guest.Command{Args: args, Env: env, Dir: s.run.Workspace, Umask: umask(), Stdout: output})
	if ctx.Err() != nil {
		s.box.cutShort.Store(true)
	}
	switch {
	case err == nil && exit.Status == 0:
		return nil
	case err == nil && exit.Cause == guest.CauseNoDir:
		err = fmt.Errorf("the workspaceFolder %s does not exist", s.run.Workspace)
	case err == nil:
		err = cmp.Or(s.box.explain(exit.Cause, Command{Args: args}), fmt.Errorf("exit status %d", exit.Status))
	case errors.Is(err, guest.ErrLost):
		err = errors.New("the box ended first")
	}
	if step.Name != "" {
		return fmt.Errorf("%s: %w", step.Name, err)
	}
	return err
}

func (s setup) explain(err error, output, refused []string) error {
	way := "fix it and run the command again"
	if slices.ContainsFunc(output, func(line string) bool { return strings.Contains(line, sudoMessage) }) {
		way = `move what needs root to "packages" in customizations.box, or to a Dockerfile`
	} else if len(refused) > 0 {
		refused = refused[:min(len(refused), 10)]
		err = fmt.Errorf("%w; the proxy refused %s", err, strings.Join(refused, ", "))
		way = "if it needs that, run the command again with --allow " + strings.Join(refused, ",")
	} else if hint := Hint(err); hint != "" {
		way = hint
	}
	return withHint(err, way+"; or start without it with --skip-setup")
}
