//go:build linux

package mcp

import (
	"slices"
	"testing"
)

func TestClip(t *testing.T) {
	for _, tt := range []struct{ in, want string }{
		{"", ""},
		{"abcdef", "abcdef"},
		{"abcdefg", "abc\n[box: 1 bytes cut]\nefg"},
		{"abcdefghijklmnopqrstuvwxyz", "abc\n[box: 20 bytes cut]\nxyz"},
		{"abé--éyz", "ab\uFFFD\n[box: 4 bytes cut]\n\uFFFDyz"},
	} {
		for _, size := range []int{1, 4, 100} {
			c := &clip{limit: 6}
			for part := range slices.Chunk([]byte(tt.in), size) {
				_, _ = c.Write(part)
			}
			if got := c.String(); got != tt.want {
				t.Errorf("%q in writes of %d = %q, want %q", tt.in, size, got, tt.want)
			}
		}
	}
}

func TestWholeRunes(t *testing.T) {
	for _, tt := range []struct{ in, want string }{
		{"abc", "abc"},
		{"a\xf0\x9f\x98", "a"},
		{"\xf0\x9f", "\xf0\x9f"}, // a read must make progress
		{"\xffabc\xc3", "\xffabc\xc3"},
	} {
		if got := string(wholeRunes([]byte(tt.in))); got != tt.want {
			t.Errorf("wholeRunes(%q) = %q, want %q", tt.in, got, tt.want)
		}
	}
}
