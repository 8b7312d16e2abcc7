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
	"strings"
	"syscall"
	"time"

	"box/box/internal/disk"
	"box/box/internal/guest"
	"box/devcontainer"
	"box/worktree/lock"
)

// What setupFolder holds. Its lock lets one client at a time run the commands.
const (
	createdFile = "created.json"
	startedFile = "started"
	shellFile   = "shell.json"
)

// setupPatience is how long a command runs before the way around it is named.
const setupPatience = 30 * time.Second

// A setup runs a devcontainer's lifecycle commands in a box that has started.
type setup struct {
	box  *Box
	plan *plan
	run  *running
	// shared means that the box was in use or up before this client came.
	shared bool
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
		ctx := ctx
		if limit := s.plan.SetupTimeout; limit > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeoutCause(ctx, limit, problem(
				"set the box up first with: box up; or start without it with --skip-setup", "the lifecycle commands timed out after %s", limit))
			defer cancel()
		}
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
	held, err := lock.Folder(ctx, lock.Setup, s.file(""))
	if err != nil {
		return err
	}
	defer held.Close()

	err = s.runOnce(ctx)
	onStart := s.commands(devcontainer.PostStart)
	if err != nil || len(onStart) == 0 || disk.Version(s.file(startedFile)) != "" {
		return err
	}
	if err := s.runEach(ctx, onStart, nil); err != nil {
		return err
	}
	return disk.Replace(s.file(startedFile), nil)
}

// runOnce runs those of the create-time commands that have not succeeded yet.
func (s setup) runOnce(ctx context.Context) error {
	state, container := s.box.state, s.run.Containers[0]
	once := s.commands(devcontainer.OnCreate, devcontainer.UpdateContent, devcontainer.PostCreate)
	key, progress := digest(s.run.Image.Identity+digest(once)), state.loadCreated()
	if progress.Key != key || progress.Done > len(once) || cmp.Or(progress.Container, container) != container {
		progress = created{Key: key}
	}
	due := once[progress.Done:]
	err := s.runEach(ctx, due, func() error {
		progress.Done, progress.Container, progress.Targets = progress.Done+1, container, s.run.Targets
		return state.saveCreated(progress)
	})
	if err == nil && len(due) > 0 && s.plan.dev != nil && s.run.Image.Inputs != state.inputs(s.plan, s.run.Image) {
		s.plan.Reporter.notice("the setup changed files that the image is built from, which may build it again; list them in .dockerignore")
	}
	return err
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
		var output *tail
		declined, err := s.asker("running "+name).during(ctx, func(ctx context.Context) (err error) {
			output, err = s.runSteps(ctx, c.Steps, env, detail)
			return err
		})
		if err == nil || output == nil || ctx.Err() != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
		output.show(r)
		entries, _ := log.next()
		return s.explain(fmt.Errorf("%s failed: %w", name, err), output.last(), joinHosts(s.box.state.remedies(entries), declined))
	})
}

// runSteps runs steps side by side, and returns the output and error of the first that failed.
func (s setup) runSteps(ctx context.Context, steps []devcontainer.Step, env []string, detail func(string)) (*tail, error) {
	outputs := make([]tail, len(steps))
	errs := inParallel(len(steps), func(i int) error {
		outputs[i].each = detail
		return s.runStep(ctx, steps[i], env, &outputs[i])
	})
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return &outputs[i], errs[i]
	}
	return nil, nil
}

func (s setup) runStep(ctx context.Context, step devcontainer.Step, env []string, output *tail) error {
	args := step.Expand(containerEnv(s.plan, s.run))
	exit, err := s.box.guest.Run(ctx, s.box.limited(guest.Command{Args: args, Env: env, Dir: s.run.Workspace, Stdout: output}))
	if ctx.Err() != nil {
		s.box.cutShort.Store(true)
	}
	switch {
	case err == nil && exit.Status == 0:
		return nil
	case err == nil && exit.Cause == guest.CauseNoDir:
		err = fmt.Errorf("the workspaceFolder %s does not exist", s.run.Workspace)
	case err == nil && exit.Status == 128+int(syscall.SIGTERM):
		err = withHint(errors.New("it was ended, as box stop does"), "run the command again")
	case err == nil:
		_, limit := s.box.settings.limitHit(exit.Cause, nil)
		err = cmp.Or(limit, s.box.explain(exit.Cause, Command{Args: args}), fmt.Errorf("exit status %d", exit.Status))
	case errors.Is(err, guest.ErrLost):
		err = errors.New("the box ended first")
	}
	if step.Name != "" {
		return fmt.Errorf("%s: %w", step.Name, err)
	}
	return err
}

func (s setup) explain(err error, output, refused []string) error {
	again := "run the command again"
	if s.plan.Name == "" && !s.plan.Remove && (s.plan.New || s.plan.Worktree) {
		again = "go on in this box with: box shell --name " + s.box.Name()
	}
	way := "fix it and " + again
	if slices.ContainsFunc(output, func(line string) bool { return strings.Contains(line, sudoMessage) }) {
		way = `move what needs root to "packages" in customizations.box, or to a Dockerfile`
	} else if len(refused) > 0 {
		return s.explainRefused(err, refused)
	} else if hint := Hint(err); hint != "" {
		way = hint
	}
	return withHint(err, way+"; or start without it with --skip-setup")
}

func (s setup) explainRefused(err error, refused []string) error {
	p := s.plan
	failure := p.refusedError(err, refused, !s.shared)
	failure.Running = s.shared && !p.settings.Exact
	if failure.Running || !p.Remove && (p.New || p.Worktree) {
		failure.Box = s.box.Name()
	}
	failure.Advice = append(failure.Advice, "--skip-setup starts the box without the lifecycle commands")
	return failure
}
