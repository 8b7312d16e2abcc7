//go:build linux

package gitfile

import (
	"slices"
	"testing"
)

func TestConfigTextKeepsValuesInTheirPlace(t *testing.T) {
	want := Config{
		{"core.bare", "false"}, {`remote.a"b\c.url`, "x\n[core]\n\tfsmonitor = evil"}, {"remote.a.b.url", " #; "},
		{"core.bare", ""}, {"remote.A.url", `\`}, {"remote.a.url", "\t"},
	}
	if got, err := ParseConfig(string(want.Text())); err != nil || !slices.Equal(got, want) {
		t.Errorf("%q came back as %q, %v", want, got, err)
	}
}

// No escape can keep a line break inside a subsection's name, so it could start a new section.
func TestParseConfigRefusesALineBreakInASubsection(t *testing.T) {
	for _, text := range []string{"[a \"b\nc\"]\nk=v\n", "[a \"b\\\nc\"]\nk=v\n"} {
		if c, err := ParseConfig(text); err == nil {
			t.Errorf("ParseConfig(%q) = %q", text, c)
		}
	}
}

func TestConfigTextLeavesOutAKeyWithALineBreak(t *testing.T) {
	if text := (Config{{"a.b\n[core]\nfsmonitor=x #.c", "v"}}).Text(); len(text) > 0 {
		t.Errorf("got %q", text)
	}
}
