package digest

import "testing"

// The value is the start of what this prints: printf '["a"]' | sha256sum
func TestStoredDigestsStayTheSame(t *testing.T) {
	if got := Of([]string{"a"}); got != "0eb5b8d6f81bc677" {
		t.Errorf("got %s", got)
	}
}
