package feature

import (
	"slices"
	"strings"

	"box/devcontainer"
	"box/devcontainer/jsonc"
)

// officialPrefix is where the devcontainers project publishes its Features.
const officialPrefix = "ghcr.io/devcontainers/features/"

// versionsSyntax is a version number, or a list of them.
var versionsSyntax = lazyFullMatch(`(?:v?[0-9][0-9.,]*)?|latest|lts|none`)

func (r ref) official() string {
	if name, ok := strings.CutPrefix(r.name, officialPrefix); ok && r.kind == registry {
		return name
	}
	return ""
}

// Official returns NAME for a Feature that came from
// ghcr.io/devcontainers/features/NAME, and "" for any other. The id in the
// Feature's own definition plays no part.
func (f Feature) Official() string { return f.at.official() }

// IsBundle reports whether f is a bundle, which is box's or the user's own.
func (f Feature) IsBundle() bool { return f.at.kind == bundle }

// Option returns the value that install.sh gets for an option.
func (f Feature) Option(name string) string {
	if i := slices.IndexFunc(f.options, func(v variable) bool { return v.name == variableName(name) }); i >= 0 {
		return f.options[i].value
	}
	return ""
}

// WithOptions returns f with these options in place of the chosen ones.
func (f Feature) WithOptions(options []devcontainer.Option) (_ Feature, err error) {
	f.options, err = f.source.def.settings(options)
	return f, err
}

// HasPlainOptions reports whether f declares each of its options, and each value is a version, a
// boolean or a value that f suggests. Any other option could make a trusted script run the project's
// code: scripts put values into commands and package names, and an undeclared option could be BASH_ENV.
func (f Feature) HasPlainOptions() bool {
	declared, _ := f.source.def.members("options") // parseDefinition has checked them
	for _, v := range f.options {
		i := slices.IndexFunc(declared, func(m jsonc.Member) bool { return variableName(m.Key) == v.name })
		if i < 0 {
			return false
		}
		option := declared[i].Value
		suggested := append(slices.Concat(option.Get("enum").Elements(), option.Get("proposals").Elements()), option.Get("default"))
		if v.value != "true" && v.value != "false" && !versionsSyntax().MatchString(v.value) &&
			!slices.ContainsFunc(suggested, func(s jsonc.Value) bool { return s.Text() == v.value }) {
			return false
		}
	}
	return true
}
