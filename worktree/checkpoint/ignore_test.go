//go:build linux

package checkpoint

import (
	"slices"
	"strings"
	"testing"
)

func TestIgnoreAgreesWithGit(t *testing.T) {
	p := newProject(t)
	p.git("init", "-q")
	for _, name := range []string{"a", "a.o", "b.O", ".o", "ab", "aa", "a b", "a ", "#x", "!x", "*", "[", "]", "-", "é", "\xff", "7",
		"d/a", "d/a.o", "d/keep.o", "d/e/a", "d/e/f/a.o", "e/d", "x/d/a", "x/d/e/b", "x/a.o"} {
		p.write(name, "")
	}
	for _, rules := range []string{
		"a", "/a", "a/", "d", "d/", "/d/", "d/a", "*.o", "*.o\n!keep.o", "d\n!d/a", "d/*\n!d/a", "*\n!*/\n!a", "a*a", "a*", "*",
		"**/a", "**/d/a", "d/**", "d/**/", "d/**/a", "d/**/*.o", "x/**/e", "**", "a**", "/**/e/", "*/a", "/*.o", "d/*/a", "d?a", "?", "??",
		"[ab]", "[!a]", "[^a]*", "[a-c].[oO]", "[]]", "[[]", "[a-]", "[", "[[:digit:]]", "[![:alpha:]]", "[[:nope:]]", `[\]]`, "d[!x]a",
		"#x", `\#x`, `\!x`, `\*`, "a ", `a\ `, "a b", `a\`, "a\r\nab\r\n", "\ufeffa", "é", "\xff*", "!", "/", "\n\n",
	} {
		for _, file := range []string{".gitignore", "x/.gitignore"} {
			p.write(".gitignore", "a.o\n", "x/.gitignore", "", file, rules)
			want := strings.Split(p.git("ls-files", "-zo", "--exclude-standard"), "\x00")
			sc, err := p.scan(t.Context(), scanOptions{})
			p.must(err)
			got := []string{""}
			for dir, entries := range sc.next.dirs {
				for _, e := range entries {
					if !e.isDir() {
						got = append(got, dir+e.name)
					}
				}
			}
			slices.Sort(got)
			if slices.Sort(want); !slices.Equal(got, want) {
				t.Errorf("%s with %q:\n got %q\nwant %q", file, rules, got, want)
			}
		}
	}
}
