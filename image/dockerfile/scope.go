package dockerfile

import (
	"errors"
	"maps"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/moby/buildkit/frontend/dockerfile/shell"
)

// maxText limits the total text that expansion produces. A few lines can double a value many times.
const maxText = 16 << 20

var errTooBig = errors.New("the variables expand to too much text")

type variable struct {
	value string
	// provisional marks a value that the base image's environment may still change.
	provisional bool
	// arg marks a value set by ARG. shadows marks an ARG that replaced an earlier value.
	arg, shadows bool
}

// A scope holds the variables of a stage, or those before the first FROM.
type scope struct {
	vars   map[string]variable
	escape rune
	budget *int
	// readProvisional is set when an expansion reads a variable that is unset or provisional.
	readProvisional bool
}

func newGlobals(escape rune) *scope {
	budget := maxText
	s := &scope{vars: map[string]variable{}, escape: escape, budget: &budget}
	for _, side := range []string{"BUILD", "TARGET"} {
		s.vars[side+"PLATFORM"] = variable{value: hostPlatform}
		s.vars[side+"OS"] = variable{value: "linux"}
		s.vars[side+"ARCH"] = variable{value: runtime.GOARCH}
		s.vars[side+"VARIANT"] = variable{}
	}
	return s
}

// with returns a scope that has other variables and shares the budget.
func (s *scope) with(vars map[string]variable) *scope {
	return &scope{vars: vars, escape: s.escape, budget: s.budget}
}

func (s *scope) names() []string { return slices.Sorted(maps.Keys(s.vars)) }

func (s *scope) spend(bytes int) error {
	if *s.budget -= bytes; *s.budget < 0 {
		return errTooBig
	}
	return nil
}

// expand removes a word's quotes and replaces its variables.
func (s *scope) expand(word string) (string, error) { return s.process(shell.NewLex(s.escape), word) }

// expandText replaces the variables of a heredoc, where quotes are ordinary text.
func (s *scope) expandText(text string) (string, error) {
	lex := shell.NewLex('\\')
	lex.SkipProcessQuotes = true
	return s.process(lex, text)
}

func (s *scope) expandAll(words []string) (values []string, err error) {
	values = make([]string, len(words))
	for i, word := range words {
		if values[i], err = s.expand(word); err != nil {
			return nil, err
		}
	}
	return values, nil
}

var replaceAll = lazyRegexp(`\$\{([\pL\pN_]*|.)//`)

func (s *scope) process(lex *shell.Lex, word string) (string, error) {
	if strings.ContainsRune(word, 0) {
		return "", errors.New("a word contains a NUL byte")
	}
	m := &boundedEnv{scope: s, read: len(word), power: 1 + len(replaceAll().FindAllStringIndex(word, -1))}
	value, _, err := lex.ProcessWord(word, m)
	switch {
	case m.over:
		return "", errTooBig
	case err != nil:
		return "", err
	}
	return value, s.spend(len(value))
}

// A boundedEnv gives the lexer its variables, and stops expansion before the result could be huge. Each
// ${NAME//a/b} can multiply the length by the length of b.
type boundedEnv struct {
	scope       *scope
	read, power int
	over        bool
}

func (m *boundedEnv) Keys() []string { return m.scope.names() }

func (m *boundedEnv) Get(name string) (string, bool) {
	v, ok := m.scope.vars[name]
	m.scope.readProvisional = m.scope.readProvisional || !ok || v.provisional
	m.read += len(v.value)
	if m.over = math.Pow(float64(m.read), float64(m.power)) > 16*maxText || m.read > maxText; m.over {
		return "", ok
	}
	return v.value, ok
}

// isProxy reports whether name is one of the proxy variables that box sets for every step. An ARG or
// ENV of that name would store the value in the image, or override box's value.
func isProxy(name string) bool {
	lower := strings.ToLower(name)
	return (name == lower || name == strings.ToUpper(name)) &&
		slices.Contains([]string{"http_proxy", "https_proxy", "ftp_proxy", "all_proxy", "no_proxy"}, lower)
}
