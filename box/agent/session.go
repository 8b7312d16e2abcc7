package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"box/box"
	"box/box/internal/inside"
	"box/worktree"
)

// A Job says which agent to run, on what, and in what box.
type Job struct {
	Agent string
	// Task is for [Session.Run].
	Task string
	// Model, if set, replaces the agent's default. Args follow box's own arguments.
	Model string
	Args  []string
	// Timeout, if not zero, ends the agent.
	Timeout time.Duration

	// Box gets a worktree, unless Here is set or it names a box that exists.
	Box  box.Options
	Here bool
	// RepoSettings lets the repository's hooks, MCP servers and extensions for the agent apply.
	RepoSettings bool
	// ShareLogin lets a login into the box that no route can keep outside.
	ShareLogin bool
}

// A Session is a box that is ready for its agent. Run, Interact or Close ends it.
type Session struct {
	job     Job
	row     row
	login   login
	project string
	locked  bool
	// fresh means that the box is this session's own making.
	fresh  bool
	opened time.Time

	box     *box.Box
	program []string
	// values are the box's variables that the row mentions.
	values map[string]string
	// sharedFile is the path in the box of a login to take out again.
	sharedFile string
}

// Open checks the agent and its key, and only then starts the box and furnishes its home.
func Open(ctx context.Context, job Job) (*Session, error) {
	s := &Session{job: job, opened: time.Now()}
	o, err := s.plan(ctx)
	if err != nil {
		return nil, err
	}
	var unfit error
	for _, in := range s.row.installs(s.project) {
		err = s.start(ctx, o, in)
		if why, ok := errors.AsType[unfitError](err); ok {
			unfit = cmp.Or(unfit, error(why))
			continue
		} else if err != nil {
			return nil, s.explain(err, in, unfit)
		}
		if unfit != nil && in.bundle != "" {
			s.notice("using %s from the bundle %s, as this machine's can't run in the box: %v", s.row.name, in.bundle, unfit)
		}
		return s, nil
	}
	return nil, problem("install it on this machine, or choose an image that can run it with --image", "%s can't run in the box: %w", s.row.name, err)
}

// plan does all that needs no box.
func (s *Session) plan(ctx context.Context) (o box.Options, err error) {
	if s.row, err = find(s.job.Agent); err != nil {
		return o, err
	}
	if s.job.Model != "" && s.row.ModelFlag == "" {
		return o, problem(`give it a "model_flag" in the config file, or put its own flag after --`, "box can't choose a model for %s", s.row.name)
	}
	if s.login, err = s.row.chooseLogin(s.job.ShareLogin); err != nil {
		return o, err
	}
	o = s.job.Box
	if s.job.Here && (o.Worktree || o.From != "") {
		return o, problem("give one or the other", "--here works in place, and --worktree and --from don't")
	}
	names, err := box.Names()
	if err != nil {
		return o, err
	}
	exists := slices.Contains(names, o.Name)
	// The report needs the box, so the session does the removing.
	o.New, o.Remove = o.New || o.Remove, false
	o.Worktree = o.Worktree || !s.job.Here && !exists
	s.fresh = !exists && (o.Name != "" || o.New || o.Worktree)
	o.UseRoutes = slices.Concat(o.UseRoutes, s.row.Routes)
	s.login.apply(&o)

	quiet := o
	quiet.Reporter = box.Reporter{} // Open will say the same
	config, err := box.Resolve(ctx, quiet)
	s.project, s.locked = config.Project, config.Settings.Network == box.NetworkLocked
	return o, err
}

// start leaves no new box behind if it fails.
func (s *Session) start(ctx context.Context, o box.Options, in install) (err error) {
	in.apply(&o)
	if s.box, err = box.Open(ctx, o); err != nil {
		return err
	}
	s.program = in.program
	if err = s.furnish(ctx); err == nil {
		return nil
	}
	cleanup := s.Close()
	if cleanup == nil && s.fresh {
		cleanup = box.Remove(context.WithoutCancel(ctx), s.Name(), true, box.Reporter{})
	}
	return errors.Join(err, cleanup)
}

// explain puts a failure to start into the terms of box agent. unfit is why the host's program was passed over.
func (s *Session) explain(err error, in install, unfit error) error {
	switch {
	case errors.Is(err, worktree.ErrNoRepository), errors.Is(err, worktree.ErrUnborn):
		return problem("let it work in this folder with --here; or give it a branch to start from, with git init and a first commit", "%w", err)
	case in.bundle == "" || !errors.As(err, new(inside.NoImageError)):
		return err
	}
	hint := "install it, or choose an image with --image on podman or docker"
	if s.row.npm != "" {
		hint = "install it with: npm install --global " + s.row.npm
	}
	if unfit != nil {
		return problem(hint, "this machine's %s can't run in the box (%w), and the box has no image to add another to", s.row.name, unfit)
	}
	return problem(hint, "%s is not on your PATH, and the box has no image to add it to", s.row.name)
}

// Name returns the box's name.
func (s *Session) Name() string { return s.box.Name() }

// Receipt is [box.Box.Receipt].
func (s *Session) Receipt() box.Receipt { return s.box.Receipt() }

// Close lets go of the box. It may be called again.
func (s *Session) Close() error {
	s.takeBackLogin()
	return s.box.Close()
}

func (s *Session) notice(format string, args ...any) {
	if notice := s.job.Box.Reporter.Notice; notice != nil {
		notice(fmt.Sprintf(format, args...))
	}
}
