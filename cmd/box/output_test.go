//go:build linux

package main

import "testing"

func TestEscape(t *testing.T) {
	for in, want := range map[string]string{
		"plain 项目 'x'":      "plain 项目 'x'",
		"\x1b[2Jred":        `\x1b[2Jred`,
		"a\rb\nbox: hint:":  `a\rb\nbox: hint:`,
		"\u009b1m \u202eab": `\u009b1m \u202eab`,
		"\x9b":              "\ufffd",
	} {
		if got := escape(in); got != want {
			t.Errorf("escape(%q) = %q, want %q", in, got, want)
		}
	}
}
