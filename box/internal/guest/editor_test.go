//go:build linux

package guest

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"box/box/internal/environ"
)

func TestAdoptEditors(t *testing.T) {
	dir, program := t.TempDir(), &fstest.MapFile{Mode: 0o700}
	if err := os.CopyFS(dir, fstest.MapFS{"nano": program, "vi": program, "code": program}); err != nil {
		t.Fatal(err)
	}
	for _, tt := range []struct{ host, box, want string }{
		{"EDITOR=nano -w", "", "EDITOR=nano -w"},
		{"EDITOR=" + dir + "/nano", "", "EDITOR=" + dir + "/nano"},
		{"EDITOR=/only/on/the/host/nano -w", "", "EDITOR=nano -w"},
		{"EDITOR=nvim --clean", "", "EDITOR=vi"},
		{"EDITOR=hx", "", ""},
		{"VISUAL=code --wait,EDITOR=nano", "", "EDITOR=nano"},
		{"VISUAL=vi,EDITOR=nano", "", "VISUAL=vi,EDITOR=nano"},
		{"VISUAL=vi", "EDITOR=true", "EDITOR=true"},
	} {
		offered := OfferEditors(environ.List(strings.Split(tt.host, ",")).Get)
		c := command{dir: dir, env: slices.Concat([]string{"PATH=" + dir}, strings.Fields(tt.box), offered)}
		if c.adoptEditors(); strings.Join(c.env[1:], ",") != tt.want {
			t.Errorf("with %q on the host and %q in the box: got %q, want %q", tt.host, tt.box, c.env[1:], tt.want)
		}
	}
}
