package feature

import (
	"fmt"
	"slices"
	"strings"

	"box/devcontainer"
)

// A variable is part of a step's environment.
type variable struct{ name, value string }

var variableSyntax = syntax(`[A-Za-z_]\w*`)

// settings returns the chosen options over the defaults, sorted by name. Like
// the reference CLI, it passes on options that the Feature doesn't declare.
func (d definition) settings(chosen []devcontainer.Option) ([]variable, error) {
	var all []variable
	for _, option := range slices.Concat(d.defaults, chosen) {
		if option.Name == "" || strings.Contains(option.Value, "\x00") {
			return nil, fmt.Errorf("the option %q can't be an environment variable", option.Name)
		}
		all = append(all, variable{variableName(option.Name), option.Value})
	}
	// Of those with one name, the last is the one to keep.
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b variable) int { return strings.Compare(a.name, b.name) })
	return slices.CompactFunc(all, func(a, b variable) bool { return a.name == b.name }), nil
}

// variableName is the specification's name for an option in install.sh.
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

// assignments is a shell script that sets the variables, and expands nothing.
func assignments(variables ...variable) string {
	var script strings.Builder
	for _, v := range variables {
		script.WriteString(v.name + "=" + shellQuote(v.value) + "\n")
	}
	return script.String()
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
