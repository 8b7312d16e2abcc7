//go:build linux

package box

import (
	"strings"
	"testing"
)

func TestKeyserverLines(t *testing.T) {
	lines := keyserverLines([]string{"Keys.Example.com:11371", "keys.openpgp.org:11371", "web.example.com", "db.example.com:5432", "*.example.org:11371"})
	for name, want := range map[string]int{" keys.example.com\n": 1, " keys.openpgp.org\n": 1, " keyserver.ubuntu.com\n": 1, "web.": 0, "db.": 0, "example.org": 0, " \n": 0} {
		if got := strings.Count(lines, name); got != want {
			t.Errorf("%q is there %d times, want %d:\n%s", name, got, want, lines)
		}
	}
}
