//go:build linux

package guest

import (
	"io/fs"
	"os"
	"testing"
	"testing/fstest"
)

func TestLookPath(t *testing.T) {
	dir := t.TempDir()
	program, text := &fstest.MapFile{Mode: 0o700}, &fstest.MapFile{Mode: 0o600}
	err := os.CopyFS(dir, fstest.MapFS{
		"a/both": program, "b/both": program,
		"a/shadowed": text, "b/shadowed": program,
		"a/text": text, "b/text": text,
		"a/folder": {Mode: fs.ModeDir}, "b/folder": program,
		"here": program,
	})
	if err != nil {
		t.Fatal(err)
	}
	path := dir + "/a:" + dir + "/b"
	for _, tt := range []struct{ path, name, want string }{
		{path, "both", dir + "/a/both"},
		{path, "shadowed", dir + "/b/shadowed"},
		{path, "text", dir + "/a/text"},
		{path, "folder", dir + "/b/folder"},
		{path, "sh", ""}, // only on the guest's own PATH
		{path, "", ""},
		{path, "here", ""},
		{path, "./here", "./here"},
		{path, "./both", ""},
		{path, "a/folder", "a/folder"},
		{"", dir + "/here", dir + "/here"},
		{"b", "both", "b/both"},
		{"b:", "here", "here"},
	} {
		c := command{dir: dir, env: []string{"PATHS=/bin", "PATH=" + tt.path}}
		if got := c.lookPath(tt.name); got != tt.want {
			t.Errorf("with PATH=%s, lookPath(%q) = %q, want %q", tt.path, tt.name, got, tt.want)
		}
	}
}
