//go:build linux

package repo

import (
	"slices"
	"strings"
	"testing"

	"box/worktree/internal/gitfile"
)

func FuzzConfigRoundTrip(f *testing.F) {
	f.Add("[remote \"a\"]\nurl = \"x\\n[core]\\nfsmonitor=y\"\n[user]name=b\\\\")
	f.Fuzz(func(t *testing.T, text string) {
		c, _ := gitfile.ParseConfig(strings.ReplaceAll(text, "\r", "")) // a value loses a final carriage return
		generated := BoxConfig(c, true)
		if again, err := gitfile.ParseConfig(string(generated.Text())); err != nil || !slices.Equal(again, generated) {
			t.Errorf("%q came back as %q, %v", generated, again, err)
		}
	})
}

func TestWithoutCredentials(t *testing.T) {
	for _, tt := range []struct{ remote, want string }{
		{"https://token@example.com/a", "https://example.com/a"},
		{"https://u:p@example.com/a?token=x", "https://example.com/a"},
		{"https://u:12/p@example.com/a", ""},
		{"ssh://git:p@example.com/a", "ssh://git@example.com/a"},
		{"git@example.com:a/b", "git@example.com:a/b"},
		{"u:p@example.com:a", ""},
		{"../up", "../up"},
		{"ext::sh -c x", ""},
	} {
		if got, ok := withoutCredentials(tt.remote); ok != (tt.want != "") || ok && got != tt.want {
			t.Errorf("withoutCredentials(%q) = %q, %v, want %q", tt.remote, got, ok, tt.want)
		}
	}
}
