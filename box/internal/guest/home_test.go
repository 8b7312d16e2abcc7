//go:build linux

package guest

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// homes is an image's folder and a box's home, side by side.
type homes struct {
	t         *testing.T
	image, to string
}

func newHomes(t *testing.T, script string) homes {
	t.Helper()
	dir := t.TempDir()
	h := homes{t, dir + "/image", dir + "/home"}
	h.sh("mkdir image home; " + script)
	return h
}

// sh runs script above both. In it, put FILE... writes files and their folders.
func (h homes) sh(script string) {
	h.t.Helper()
	const put = `put() { for f; do mkdir -p "${f%/*}"; printf %s "${f%%/*}" >"$f"; done; }; `
	cmd := exec.CommandContext(h.t.Context(), "sh", "-ec", put+script)
	cmd.Dir = filepath.Dir(h.to)
	if out, err := cmd.CombinedOutput(); err != nil {
		h.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// want takes all that is in the home: FOLDER/, FILE=TEXT, LINK@ for a link to
// the image's entry of that name, and LINK>TARGET for any other.
func (h homes) want(entries string) {
	h.t.Helper()
	var got []string
	err := fs.WalkDir(os.DirFS(h.to), ".", func(name string, entry fs.DirEntry, err error) error {
		path := filepath.Join(h.to, name)
		switch target, _ := os.Readlink(path); {
		case err != nil || name == "." || name == markFile:
		case entry.IsDir():
			got = append(got, name+"/")
		case target == filepath.Join(h.image, name):
			got = append(got, name+"@")
		case target != "":
			got = append(got, name+">"+strings.TrimPrefix(target, filepath.Dir(h.to)+"/"))
		default:
			text, _ := os.ReadFile(path)
			got = append(got, name+"="+string(text))
		}
		return err
	})
	if want := strings.Fields(entries); err != nil || !slices.Equal(got, want) {
		h.t.Errorf("the home has\n%q, %v; want\n%q", got, err, want)
	}
}
