//go:build linux

package disk

import (
	"os"
	"strings"
	"testing"
)

func TestSymlinkWithin(t *testing.T) {
	top := Resolve(t.TempDir())
	for _, dir := range []string{"/project/sub", "/project2", "/mine"} {
		must(t, os.MkdirAll(top+dir, 0o700))
	}
	for link, target := range map[string]string{
		"project/out": "../mine", "project2/out": "../mine", "alias": "project", "via": top + "/project/out",
		"back": "project/out/../project2", "loop": "loop",
	} {
		must(t, os.Symlink(target, top+"/"+link))
	}
	for path, want := range map[string]string{
		"project/sub/missing": "", "project2/out": "", "alias": "", "alias/sub": "",
		"project/out": "project/out", "project/out/missing": "project/out", "alias/out": "project/out", "via/file": "project/out",
		"back": "project/out", // the kernel follows the link before the ..
		"loop": "loop",
	} {
		if got := strings.TrimPrefix(SymlinkWithin(top+"/"+path, []string{top + "/project"}), top+"/"); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

func TestOverlap(t *testing.T) {
	for other, want := range map[string]bool{"/a/b": true, "/a": true, "/": true, "/a/b/c": true, "/a/bc": false, "/a/c": false} {
		if got := Overlap("/a/b", other); got != want {
			t.Errorf("Overlap(/a/b, %s) = %v", other, got)
		}
	}
}
