package lists

import (
	"strings"
	"testing"
)

func TestResultsAreOrderedAndLeaveTheirInputAlone(t *testing.T) {
	list := []string{"c", "a", "c", "b"}
	for want, got := range map[string][]string{
		"a b c d": Union(list, []string{"d", "a"}), "c c": Without(list, []string{"a"}, []string{"b"}),
		"c a c b d": Join(list, []string{"a", "d"}), "c a b": Distinct(list), "c a c b": list,
	} {
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %s", got, want)
		}
	}
	if Union() == nil {
		t.Error("an empty union would be null in JSON")
	}
}
