// Package envfile reads a file of variables in the format of Compose's .env.
//
// The file may be untrusted. It sees none of this process's variables, its cost is
// bounded, and no error quotes a value. The package is for box's own use.
package envfile

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/compose-spec/compose-go/v2/dotenv"
	"github.com/compose-spec/compose-go/v2/template"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"box/worktree/hint"
)

// MaxSize is the most that a caller should read of a file.
const MaxSize = 1 << 20

// maxCost limits the text that references scan and insert. Each line could otherwise double the one before it.
const maxCost = 4 << 20

const syntaxHint = "write NAME=VALUE on each line, and put a value with $, # or quotes between single quotes"

// Parse returns the file's variables as NAME=VALUE, sorted. A reference such as ${NAME}, or a
// line with only a name, takes its value from given, which may be nil, or else from an earlier
// line. unset lists the names that got no value in that way and have no default.
func Parse(name string, data []byte, given func(string) (string, bool)) (pairs, unset []string, err error) {
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	if err != nil || strings.Contains(text, "\x00") {
		return nil, nil, hint.Errorf("save it as UTF-8", "%s is not text in UTF-8, or in UTF-16 with a byte-order mark", name)
	}
	// Without the last newline, the parser would take a name at the end for a value.
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text) + "\n"

	s := newScope(text, given)
	if s.cost <= maxCost {
		err = dotenv.ParseWithFormat(strings.NewReader(text), "", s.values, s.lookup, dotenv.DotEnv)
	}
	if s.cost > maxCost {
		return nil, nil, hint.Errorf("write the values out", "%s has too many ${...}, or they repeat too much text", name)
	} else if err != nil {
		return nil, nil, explain(name, errors.Unwrap(err))
	}
	for _, key := range slices.Sorted(maps.Keys(s.values)) {
		switch value := s.values[key]; {
		case key == "" || strings.ContainsAny(key, "\t\v\f") || strings.Contains(value, "\x00"):
			return nil, nil, hint.Errorf(syntaxHint, "%s has a line with no valid name, or a value with a NUL", name)
		case value != "" || !s.unset[key]: // a name alone must not become an empty variable
			pairs = append(pairs, key+"="+value)
		}
	}
	return pairs, slices.Sorted(maps.Keys(s.unset)), nil
}

// A scope gives the parser the values of references.
type scope struct {
	given  func(string) (string, bool)
	values map[string]string
	// optional has the names for which the file says what to do without them, as in ${NAME-default}.
	optional, unset map[string]bool
	cost            int64
}

func newScope(text string, given func(string) (string, bool)) *scope {
	s := &scope{given: given, values: map[string]string{}, optional: map[string]bool{}, unset: map[string]bool{}}
	for line := range strings.Lines(text) {
		s.cost += int64(len(line)) * int64(strings.Count(line, "${")) // the parser may scan a line once for each
	}
	for _, match := range regexp.MustCompile(`\$\{(\w+):?[-+?]`).FindAllStringSubmatch(text, -1) {
		s.optional[match[1]] = true
	}
	return s
}

func (s *scope) lookup(name string) (string, bool) {
	value, ok := s.values[name]
	if s.given != nil {
		if outer, found := s.given(name); found {
			value, ok = outer, true
		}
	}
	if s.cost += int64(len(value)); s.cost > maxCost {
		return "", true
	}
	if ok || s.optional[name] {
		return value, ok
	}
	s.unset[name] = true
	return "", true // for an unset variable, the parser would print a warning of its own
}

// explain rewrites the parser's errors, since they quote the file's values.
func explain(name string, err error) error {
	if missing, ok := errors.AsType[*template.MissingRequiredError](err); ok {
		return hint.Errorf("set it on an earlier line", "%s needs a value for %s", name, missing.Variable)
	}
	var line int
	var problem string
	if _, notOfALine := fmt.Sscanf(err.Error(), "line %d: %s", &line, &problem); notOfALine != nil {
		return hint.Errorf(syntaxHint, "%s has a ${ without a name or a closing }", name)
	} else if problem == "unterminated" { // its line is that of the file's end
		return hint.Errorf(syntaxHint, "%s has a quote that is never closed", name)
	}
	return hint.Errorf(syntaxHint, "%s:%d: not NAME=VALUE", name, line)
}
