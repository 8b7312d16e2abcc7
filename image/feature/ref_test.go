package feature

import (
	"strings"
	"testing"
)

func TestParseRef(t *testing.T) {
	digest := "sha256:" + strings.Repeat("a", 64)
	for _, tt := range []struct{ text, want, host string }{
		{"Registry.test/Owner/go", "registry.test/owner/go:latest", "registry.test"},
		{"registry.test/a/b/go:1.2", "registry.test/a/b/go:1.2", "registry.test"},
		{"localhost:5000/go:1@" + digest, "localhost:5000/go@" + digest, "localhost:5000"},
		{"[::1]:5000/a/go", "[::1]:5000/a/go:latest", "[::1]:5000"},
		{"HTTPS://Files.test:8443/Go.tgz", "https://files.test:8443/Go.tgz", "files.test:8443"},
		{"./Tools//go/", "./Tools/go", ""},
		{"../go", "./../go", ""},
		{"/go", "", ""},
		{"go", "", ""},
		{"owner/repo/go", "", ""},
		{"bundle:data", "", ""},
		{"http://files.test/go.tgz", "", ""},
		{"https://good.test@files.test/go.tgz", "", ""},
		{"https://fïles.test/go.tgz", "", ""},
		{"registry.test/a/../go", "", ""},
		{"registry.test/go:1?x", "", ""},
		{"registry.test/go\n", "", ""},
		{"registry.test/go@sha256:abc", "", ""},
	} {
		got, err := parseRef(tt.text)
		if got.String() != tt.want || (err != nil) != (tt.want == "") || Host(tt.text) != tt.host {
			t.Errorf("%q = %q on %q, %v; want %q on %q", tt.text, got, Host(tt.text), err, tt.want, tt.host)
		}
	}
}

func TestVariableName(t *testing.T) {
	for _, tt := range []struct{ option, want string }{
		{"installZsh", "INSTALLZSH"}, {"node-gyp.v2", "NODE_GYP_V2"}, {"3d", "_D"}, {"_1_a", "_A"}, {"a=$(b)", "A___B_"},
	} {
		if got := variableName(tt.option); got != tt.want {
			t.Errorf("variableName(%q) = %q, want %q", tt.option, got, tt.want)
		}
	}
}

func TestCheckPackage(t *testing.T) {
	for _, name := range []string{"jq", "g++", "7zip", "libstdc++-12-dev", "python3.12", "libc6:i386", "perl-JSON_XS", "vim=2:9.0~rc1-2+deb12u1"} {
		wantError(t, CheckPackage(name), "")
	}
	for _, name := range []string{"", "-y", "jq-", "jq=", "jq=1-", "jq vim", "jq\n", "jq;id", "$(id)", "lib*", "./x.deb", "https://a.test/x.rpm"} {
		wantError(t, CheckPackage(name), "not the name of a package")
	}
}
