package dockerfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// An evaluator evaluates the stages that a target needs, dependencies first.
type evaluator struct {
	recipe *Recipe
	// pin looks up a base image. It is nil in the first pass, made by Load before any image is known.
	pin     func(ref string) (Base, error)
	globals *scope
	// reached holds the stages seen so far. A stage that is still being evaluated is nil.
	reached map[int]*stage
	plan    plan
}

func evaluate(r *Recipe, pin func(string) (Base, error)) (*plan, error) {
	e := &evaluator{recipe: r, pin: pin, globals: newGlobals(r.outline.escape), reached: map[int]*stage{}}
	for _, in := range r.outline.globals {
		if err := e.declare(e.globals, in, func(string) error { return nil }); err != nil {
			return nil, in.at.wrap(err)
		}
	}
	wholeFile := position{file: r.source.Dockerfile}
	target := len(r.outline.stages) - 1
	if name := r.source.Target; name != "" {
		if target = r.outline.find(name, target+1); target < 0 {
			return nil, wholeFile.wrap(refuse("set the build's target to a NAME from a FROM IMAGE AS NAME line", "no stage is named %q", name))
		}
	}
	last, err := e.stage(target)
	if err != nil {
		return nil, err
	}
	// Older builders discard what later steps write to a volume, so volumes come last.
	if len(last.volumes) > 0 {
		line := step{text: "VOLUME " + jsonList(quoteAll(last.volumes))}
		if err := checkLine(line.text); err != nil {
			return nil, wholeFile.wrap(err)
		}
		e.plan.steps = append(e.plan.steps, line)
	}
	return &e.plan, nil
}

func (e *evaluator) stage(index int) (*stage, error) {
	if s, ok := e.reached[index]; ok {
		if s == nil {
			return nil, errors.New("the stage depends on itself")
		}
		return s, nil
	}
	e.reached[index] = nil
	section := e.recipe.outline.stages[index]
	s := &stage{eval: e, at: section.from.at, shell: []string{"/bin/sh", "-c"}}
	s.scope = e.globals.with(map[string]variable{"PATH": {value: defaultPath, provisional: true}})
	parent, err := s.start(index, section.from)
	if err != nil {
		return nil, section.from.at.wrap(err)
	}
	for _, in := range section.body {
		if err := s.do(in); err != nil {
			return nil, err
		}
	}
	s.name = "box-stage-" + strconv.Itoa(e.plan.stages)
	e.plan.stages++
	e.plan.steps = append(e.plan.steps, step{text: "FROM " + parent + " AS " + s.name, isFrom: true})
	e.plan.steps = append(e.plan.steps, s.steps...)
	e.reached[index] = s
	return s, nil
}

// start copies the state of the image or stage named in FROM, and returns the engine's name for it.
func (s *stage) start(index int, from instruction) (string, error) {
	if err := s.eval.checkPlatform(from.flags); err != nil {
		return "", err
	}
	ref, err := s.eval.globals.expand(from.words[0])
	if err != nil {
		return "", err
	}
	if earlier := s.eval.recipe.outline.find(ref, index); earlier >= 0 {
		parent, err := s.eval.stage(earlier)
		if err != nil {
			return "", err
		}
		return parent.name, s.inherit(parent)
	}
	if ref == "scratch" {
		return ref, nil
	}
	base, err := s.eval.image(ref)
	if err != nil {
		return "", err
	}
	for _, pair := range base.Env {
		name, value, _ := strings.Cut(pair, "=")
		s.scope.vars[name] = variable{value: value}
	}
	if len(base.Shell) > 0 {
		s.shell = base.Shell
	}
	return base.ID, s.followTriggers(base)
}

func (s *stage) inherit(parent *stage) error {
	s.scope.vars = maps.Clone(parent.scope.vars)
	s.shell, s.workdir, s.volumes = parent.shell, parent.workdir, slices.Clone(parent.volumes)
	// Only BuildKit carries arguments into a child stage.
	for _, name := range s.scope.names() {
		if s.scope.vars[name].arg {
			if err := s.emitArg(name); err != nil {
				return err
			}
		}
	}
	// The engine never sees an ONBUILD. Its steps are checked and written out here.
	for _, trigger := range parent.triggers {
		if err := s.do(trigger); err != nil {
			return err
		}
	}
	return nil
}

// resolveFrom returns the engine's name for the stage or image in a from= flag. As in FROM, it expands
// only global arguments, so that Load can list every image.
func (e *evaluator) resolveFrom(word string) (string, error) {
	ref, err := e.globals.expand(word)
	if err != nil {
		return "", err
	}
	index := e.recipe.outline.find(ref, len(e.recipe.outline.stages))
	if number, err := strconv.Atoi(ref); err == nil && index < 0 {
		if index = number; index < 0 || index >= len(e.recipe.outline.stages) {
			return "", fmt.Errorf("there is no stage %d", number)
		}
	}
	if index < 0 {
		base, err := e.image(ref)
		return base.ID, err
	}
	s, err := e.stage(index)
	if err != nil {
		return "", err
	}
	return s.name, nil
}
