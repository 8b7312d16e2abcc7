//go:build linux

package box

import (
	"cmp"
	"path/filepath"
	"strings"
)

// maxNameLength keeps a name usable as a host name.
const maxNameLength = 60

func isNameRune(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' || r == '-' || r == '_'
}

func checkName(name string) error {
	switch {
	case name == "" || len(name) > maxNameLength || name[0] == '-' || name[0] == '_' || strings.TrimFunc(name, isNameRune) != "":
		return problem("use up to 60 letters, digits, - and _, starting with a letter or digit, as in "+slug(name), "invalid box name %q", name)
	case strings.HasSuffix(name, "-proxy"):
		return problem("names that end in -proxy belong to the boxes' proxies; choose another", "invalid box name %q", name)
	}
	return nil
}

// namePrefix is what comes before the number in the names of a project's boxes.
func namePrefix(project string) string { return slug(filepath.Base(project)) + "-" }

func slug(s string) string {
	s = strings.Join(strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !isNameRune(r) }), "-")
	return cmp.Or(strings.Trim(s[:min(len(s), 40)], "-_"), "project")
}
