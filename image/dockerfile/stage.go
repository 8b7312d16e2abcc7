package dockerfile

import (
	"errors"
	"fmt"
	"slices"
)

// A stage is the state of one FROM section, and the steps written for it so far.
type stage struct {
	eval *evaluator
	name string
	// at is the position of the current instruction.
	at    position
	scope *scope
	shell []string
	// workdir is "" while it still depends on the base image's working directory.
	workdir  string
	volumes  []string
	triggers []instruction
	steps    []step
}

func (s *stage) do(in instruction) error {
	s.at = in.at
	// Resolve from= first, so that Load lists the image even if the rest of the step has to wait for
	// Bind.
	if err := s.resolveFromFlags(in); err != nil {
		return in.at.wrap(err)
	}
	s.scope.readProvisional = false
	err := s.dispatch(in)
	if s.eval.pin == nil && s.scope.readProvisional && !errors.Is(err, errTooBig) {
		return nil // Bind evaluates the step again with the image's variables
	}
	return in.at.wrap(err)
}

func (s *stage) resolveFromFlags(in instruction) error {
	for _, f := range in.flags {
		options := []flag{f}
		if f.name == "mount" {
			if m, err := parseMount(f.value); err == nil && m.kind == "bind" {
				options = m.options
			}
		}
		for _, option := range options {
			if option.name == "from" && option.value != "" {
				if _, err := s.eval.resolveFrom(option.value); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (s *stage) dispatch(in instruction) error {
	switch {
	case len(in.words) == 0 && !in.json:
		return fmt.Errorf("%s needs an argument", in.keyword)
	case in.keyword == "RUN":
		return s.run(in)
	case in.keyword == "COPY" || in.keyword == "ADD":
		return s.copy(in)
	case in.keyword == "HEALTHCHECK" || in.keyword == "MAINTAINER":
		return nil // of no use to a box
	case len(in.flags) > 0:
		return in.flags[0].unsupported(in.keyword)
	}
	switch in.keyword {
	case "ARG":
		return s.eval.declare(s.scope, in, s.emitArg)
	case "ENV", "LABEL":
		return s.assign(in)
	case "CMD", "ENTRYPOINT":
		return s.emit(step{text: in.keyword + " " + jsonList(s.command(in))})
	case "SHELL":
		// Podman ignores SHELL in OCI images, so each command names its shell instead.
		if !in.json || len(in.words) == 0 {
			return errors.New(`SHELL needs a list, such as ["/bin/bash", "-c"]`)
		}
		s.shell = in.words
		return nil
	case "ONBUILD":
		if in.trigger == nil || slices.Contains([]string{"ONBUILD", "FROM"}, in.trigger.keyword) {
			return errors.New("ONBUILD needs an instruction other than FROM or ONBUILD")
		}
		s.triggers = append(s.triggers, *in.trigger)
		return nil
	case "USER", "WORKDIR", "STOPSIGNAL", "VOLUME", "EXPOSE":
		return s.configure(in)
	}
	return refuse(`check its spelling, and that the line before it doesn't lack a final \`, "unknown instruction %.40q", in.keyword)
}

func (s *stage) emit(next step) error {
	line := next.line(func(input) bool { return true })
	if err := checkLine(line); err != nil {
		return err
	}
	s.steps = append(s.steps, next)
	return s.scope.spend(len(line))
}
