// Package environ edits and checks lists of environment variables.
package environ

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"box/box/internal/userenv"
	"box/worktree/hint"
)

// Inherited are the only variables of the host that enter a box without being asked for.
var Inherited = append([]string{
	"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "LC_TERMINAL", "LC_TERMINAL_VERSION", "TERMINAL_EMULATOR",
	"VTE_VERSION", "KONSOLE_VERSION", "NCURSES_NO_UTF8_ACS", "COLUMNS", "LINES",
	"COLORTERM", "COLORFGBG", "NO_COLOR", "FORCE_COLOR", "CLICOLOR", "CLICOLOR_FORCE", "FORCE_HYPERLINK",
	"TZ", "LANGUAGE",
}, userenv.LocaleVariables...)

// A List holds NAME=VALUE pairs, with each name once.
type List []string

func (e List) index(name string) int {
	return slices.IndexFunc(e, func(pair string) bool { return strings.HasPrefix(pair, name+"=") })
}

// Has reports whether the variable is set, even to "".
func (e List) Has(name string) bool { return e.index(name) >= 0 }

// Get returns a variable's value, or "".
func (e List) Get(name string) string {
	if i := e.index(name); i >= 0 {
		return e[i][len(name)+1:]
	}
	return ""
}

// Set gives one value to each of the named variables.
func (e *List) Set(value string, names ...string) {
	for _, name := range names {
		if i := e.index(name); i >= 0 {
			(*e)[i] = name + "=" + value
		} else {
			*e = append(*e, name+"="+value)
		}
	}
}

// Add sets variables from NAME=VALUE pairs.
func (e *List) Add(pairs ...string) {
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		e.Set(value, name)
	}
}

// AppendOptions adds to a variable such as NODE_OPTIONS, and keeps what is there.
func (e *List) AppendOptions(name, options string) {
	if !strings.Contains(e.Get(name), options) {
		e.Set(strings.TrimSpace(e.Get(name)+" "+options), name)
	}
}

// AppendPath adds folders to the end of PATH.
func (e *List) AppendPath(dirs ...string) {
	e.Set(strings.Join(append(filepath.SplitList(e.Get("PATH")), dirs...), ":"), "PATH")
}

// Expand checks each NAME=VALUE, and gives each bare NAME the value that it has in this process.
func Expand(entries []string) ([]string, error) {
	var env List
	for _, entry := range entries {
		name, value, ok := strings.Cut(entry, "=")
		if !isValid(entry) {
			return nil, hint.Errorf("write NAME=VALUE, or NAME to pass on its value", "invalid variable name %q", name)
		}
		if !ok {
			if value, ok = os.LookupEnv(name); !ok {
				return nil, hint.Errorf("export it first, or write "+name+"=VALUE", "the variable %s is not set", name)
			}
		}
		env.Set(value, name)
	}
	return env, nil
}

// CheckPairs accepts only NAME=VALUE. A bare name would let whoever chooses
// a command, such as an agent, read the host's variables.
func CheckPairs(pairs []string) error {
	for _, pair := range pairs {
		if name, _, ok := strings.Cut(pair, "="); !ok || !isValid(pair) {
			return hint.Errorf("write NAME=VALUE", "invalid variable %q", name)
		}
	}
	return nil
}

func isValid(entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return name != "" && !strings.ContainsAny(name, " \t\n") && !strings.Contains(entry, "\x00")
}
