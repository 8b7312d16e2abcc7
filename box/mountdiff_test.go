//go:build linux

package box

import (
	"os"
	"testing"

	"box/box/internal/access"
	"box/box/internal/disk"
)

func TestHidesInMount(t *testing.T) {
	top := disk.Resolve(t.TempDir())
	if err := os.Mkdir(top+"/lib", 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink("lib", top+"/link"); err != nil {
		t.Fatal(err)
	}
	rec := record{
		Project:  top + "/p",
		Settings: Settings{Mounts: []string{top + "/link:rw"}, Hide: []string{top + "/link/*.pem", "../lib/.env", "key"}},
		Hidden:   []access.Place{{Source: top + "/lib/private"}},
	}
	for name, want := range map[string]bool{"new.pem": true, ".env": true, "private/a": true, "key": false, "a/b.pem": false} {
		if got := rec.hidesInMount(top + "/lib/" + name); got != want {
			t.Errorf("hidesInMount(%s) = %v, want %v", name, got, want)
		}
	}
}
