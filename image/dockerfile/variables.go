package dockerfile

import (
	"fmt"
	"slices"
	"strings"
)

var variableName = lazyRegexp(`^\w[\w.:/@+-]*$`)

func checkName(name string) error {
	if !variableName().MatchString(name) {
		return fmt.Errorf("invalid variable name %.80q", name)
	}
	return nil
}

// buildArg returns the value of an argument in [Source].Args.
func (e *evaluator) buildArg(name string) (string, bool) {
	for _, pair := range slices.Backward(e.recipe.source.Args) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value, true
		}
	}
	return "", false
}

// declare carries out an ARG in a scope, and calls set for each name that gets a value.
func (e *evaluator) declare(in *scope, arg instruction, set func(name string) error) error {
	for _, word := range arg.words {
		if strings.HasPrefix(word, "#") {
			break // not valid syntax, but builders treat it as a comment
		}
		name, fallback, hasDefault := strings.Cut(word, "=")
		if err := checkName(name); err != nil {
			return err
		}
		value, ok := e.buildArg(name)
		switch {
		case isProxy(name):
			continue
		case ok:
		case hasDefault:
			var err error
			if value, err = in.expand(fallback); err != nil {
				return err
			}
		default:
			global, ok := e.globals.vars[name]
			if !ok {
				continue
			}
			value = global.value
		}
		old, had := in.vars[name]
		in.vars[name] = variable{value: value, provisional: in.readProvisional, arg: true, shadows: old.shadows || had && old.value != value}
		if err := set(name); err != nil {
			return err
		}
	}
	return nil
}

func (s *stage) emitArg(name string) error {
	v := s.scope.vars[name]
	if v.needsEnvCommand() {
		return nil
	}
	return s.emit(step{text: "ARG " + name + "=" + quote(v.value)})
}

// needsEnvCommand reports whether each RUN must set this argument with env(1) instead of ARG. Builders
// differ on whether ARG replaces an earlier value, and none accepts a line break in one.
func (v variable) needsEnvCommand() bool {
	return v.arg && (v.shadows || strings.ContainsFunc(v.value, breaksLine))
}

// assign carries out an ENV or LABEL. All of its values see the variables as they were before it.
func (s *stage) assign(in instruction) error {
	words, err := s.scope.expandAll(in.words)
	if err != nil {
		return err
	}
	var pairs []string
	// The parser gives a name, a value and their separator for each pair.
	for pair := range slices.Chunk(words, 3) {
		name, value := pair[0], pair[1]
		if in.keyword == "ENV" {
			if isProxy(name) {
				continue
			}
			if err := checkName(name); err != nil {
				return err
			}
			s.scope.vars[name] = variable{value: value, provisional: s.scope.readProvisional}
		} else if name == "" || strings.Contains(name, "=") {
			return fmt.Errorf("invalid label name %.80q", name)
		}
		pairs = append(pairs, quote(name)+"="+quote(value))
	}
	if len(pairs) == 0 {
		return nil
	}
	return s.emit(step{text: in.keyword + " " + strings.Join(pairs, " ")})
}
