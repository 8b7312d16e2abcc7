package feature

import (
	"fmt"
	"slices"
	"strings"

	"box/devcontainer"
)

// A variable is part of a step's environment.
type variable struct{ name, value string }

var variableSyntax = lazyFullMatch(`[A-Za-z_]\w*`)

// settings returns the default options overridden by the chosen ones, sorted by name. Like the
// reference CLI, it passes on options that the Feature doesn't declare.
func (d definition) settings(chosen []devcontainer.Option) ([]variable, error) {
	var all []variable
	for _, option := range slices.Concat(d.defaults, chosen) {
		if option.Name == "" || strings.Contains(option.Value, "\x00") {
			return nil, fmt.Errorf("the option %q can't be an environment variable", option.Name)
		}
		all = append(all, variable{variableName(option.Name), option.Value})
	}
	// When a name repeats, keep its last value.
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b variable) int { return strings.Compare(a.name, b.name) })
	return slices.CompactFunc(all, func(a, b variable) bool { return a.name == b.name }), nil
}

// variableName returns the variable that holds an option in install.sh, by the specification's rule.
func variableName(option string) string {
	name := strings.Map(func(r rune) rune {
		if 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, option)
	if rest := strings.TrimLeft(name, "0123456789_"); rest != name {
		name = "_" + rest
	}
	return strings.ToUpper(name)
}

// assignments returns a shell script that sets the variables to their literal values.
func assignments(variables ...variable) string {
	var script strings.Builder
	for _, v := range variables {
		script.WriteString(v.name + "=" + shellQuote(v.value) + "\n")
	}
	return script.String()
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
