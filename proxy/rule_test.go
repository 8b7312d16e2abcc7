package proxy

import (
	"strings"
	"testing"
)

func TestParseRule(t *testing.T) {
	for in, want := range map[string]string{
		"example.com":                            "example.com",
		" Example.COM. ":                         "example.com",
		"*.example.com":                          "*.example.com",
		"*.example.com:8443":                     "*.example.com:8443",
		"example.com:22":                         "example.com:22",
		"https://u:p@example.com/a/b?c=d#e":      "example.com",
		"http://example.com:8080/x":              "example.com:8080",
		"https://example.com/a@other.test":       "example.com",
		"example.com/some/page":                  "example.com",
		"git@example.com:team/repo.git":          "example.com",
		"ssh://git@example.com:2222/team/repo":   "example.com",
		"bücher.example":                         "xn--bcher-kva.example",
		"10.1.2.3:5432":                          "10.1.2.3:5432",
		"2001:db8::1":                            "[2001:db8::1]",
		"[2001:DB8:0::1]:8080":                   "[2001:db8::1]:8080",
		"":                                       "",
		"*":                                      "",
		"*.com":                                  "",
		"a.*.example.com":                        "",
		"*example.com":                           "",
		"*.10.1.2.3":                             "",
		"10.0.0.0/8":                             "",
		"example.com:0":                          "",
		"example.com:65536":                      "",
		"example.com:":                           "",
		"exa mple.com":                           "",
		"example..com":                           "",
		"-example.com":                           "",
		"example.com\x00.other.test":             "",
		"localhost":                              "",
		"app.localhost:3000":                     "",
		"127.0.0.1":                              "",
		"169.254.1.1":                            "",
		"[::ffff:127.0.0.1]":                     "",
		"2130706433":                             "",
		"0x7f.1":                                 "",
		"010.0.0.1":                              "",
		strings.Repeat("a", 64) + ".example.com": "",
	} {
		rule, err := ParseRule(in)
		if got := rule.String(); got != want || (err != nil) != (want == "") {
			t.Errorf("ParseRule(%q) = %q, %v; want %q", in, got, err, want)
		}
	}
}

func TestParseRuleKeepsPasswordsOutOfErrors(t *testing.T) {
	_, err := ParseRule("https://user:hunter2@bad host/")
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestGrant(t *testing.T) {
	for _, tt := range []struct {
		rule, target string
		want         grant
	}{
		{"example.com", "example.com:443", byName},
		{"example.com", "EXAMPLE.com.:80", byName},
		{"example.com", "example.com:8080", notGranted},
		{"example.com", "www.example.com:443", notGranted},
		{"example.com", "notexample.com:443", notGranted},
		{"example.com", "example.com.bad.test:443", notGranted},
		{"example.com:8080", "example.com:8080", byName},
		{"example.com:8080", "example.com:443", notGranted},
		{"*.example.com", "a.example.com:443", publicOnly},
		{"*.example.com", "a.b.c.example.com:443", publicOnly},
		{"*.example.com", "example.com:443", notGranted},
		{"*.example.com", "notexample.com:443", notGranted},
		{"10.1.2.3", "[::ffff:10.1.2.3]:443", byName},
		{"open", "anything.test:443", publicOnly},
		{"open", "anything.test:22", notGranted},
	} {
		to, err := parseTarget(tt.target, 0)
		if err != nil {
			t.Fatal(err)
		}
		if got := allowlistOf(t, tt.rule).grant(to); got != tt.want {
			t.Errorf("%s grants %s %v, want %v", tt.rule, tt.target, got, tt.want)
		}
	}
}
