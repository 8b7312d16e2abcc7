package environ

import (
	"slices"
	"strings"
	"testing"
)

func TestList(t *testing.T) {
	env := List{"AB=1", "OPTIONS=-a", "PATH=/bin"}
	env.Add("A=x=y", "AB=")
	env.AppendOptions("OPTIONS", "-b")
	env.AppendOptions("OPTIONS", "-b")
	env.AppendPath("/opt")
	if want := (List{"AB=", "OPTIONS=-a -b", "PATH=/bin:/opt", "A=x=y"}); !slices.Equal(env, want) || !env.Has("AB") || env.Has("B") || env.Get("A") != "x=y" {
		t.Errorf("got %q", env)
	}
}

func TestOnlyExpandReadsTheHostsVariables(t *testing.T) {
	t.Setenv("BOX_TEST_SET", "mine")
	for entry, tt := range map[string]struct {
		expanded string
		isPair   bool
	}{
		"A=b": {"A=b", true}, "A=": {"A=", true}, "A=b c": {"A=b c", true}, "BOX_TEST_SET": {"BOX_TEST_SET=mine", false},
		"BOX_TEST_UNSET": {}, "=b": {}, "A B=c": {}, "A=\x00": {}, "": {},
	} {
		if got, err := Expand([]string{entry}); strings.Join(got, "") != tt.expanded || (err == nil) != (tt.expanded != "") {
			t.Errorf("Expand(%q) = %q, %v", entry, got, err)
		}
		if err := CheckPairs([]string{entry}); (err == nil) != tt.isPair {
			t.Errorf("CheckPairs(%q) = %v", entry, err)
		}
	}
}
