//go:build linux

package standin

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// listing marks a folder with a slash, and a stand-in with a question mark.
func listing(t *testing.T, dir string) string {
	t.Helper()
	var names []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir():
			names = append(names, name+"/")
		case At(filepath.Join(dir, name)):
			names = append(names, name+"?")
		default:
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(names, " ")
}

func TestUpdate(t *testing.T) {
	file, folder := []Point{{Path: "a/b/cfg"}}, []Point{{"a/data", true}}
	for _, tt := range []struct {
		name, before string
		first        []Point
		between      string
		second       []Point
		want         string
	}{
		{"file", "", file, "", file, "a/ a/b/ a/b/cfg?"},
		{"file, unmounted", "", file, "", nil, ""},
		{"folder, unmounted", "", folder, "", nil, ""},
		{"shared parent", "", file, "", folder, "a/ a/data/"},
		{"file becomes folder", "", []Point{{Path: "a"}}, "", folder, "a/ a/data/"},
		{"the worktree's own empty file", "mkdir -p a/b; touch a/b/cfg", file, "", nil, "a/ a/b/ a/b/cfg"},
		{"the worktree's own empty folder", "mkdir a", file, "", nil, "a/"},
		{"work beside it", "", file, "touch a/new", nil, "a/ a/new"},
		{"written to", "", file, "echo x >a/b/cfg", nil, "a/ a/b/ a/b/cfg"},
		{"replaced by an empty file", "", file, "rm a/b/cfg; touch a/b/cfg", nil, "a/ a/b/ a/b/cfg"},
		{"parent renamed", "", file, "mv a z", file, "a/ a/b/ a/b/cfg? z/ z/b/"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dir, list := t.TempDir(), filepath.Join(t.TempDir(), "list")
			step := func(script string, want []Point) {
				cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
				cmd.Dir = dir
				if err := errors.Join(cmd.Run(), Update(dir, list, want)); err != nil {
					t.Fatal(err)
				}
			}
			step(tt.before, tt.first)
			step(tt.between, tt.second)
			if got := listing(t, dir); got != tt.want {
				t.Errorf("got %q, want %q", got, tt.want)
			}
			hasWork := slices.ContainsFunc(strings.Fields(tt.want), func(name string) bool { return !strings.ContainsAny(name[len(name)-1:], "/?") })
			if Only(dir) == hasWork {
				t.Errorf("Only = %v with %q", hasWork, tt.want)
			}
		})
	}
}

func TestUpdateKeepsWhatIsInTheWay(t *testing.T) {
	dir, list := t.TempDir(), filepath.Join(t.TempDir(), "list")
	if err := os.WriteFile(dir+"/a", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := Update(dir, list, []Point{{Path: "a/cfg"}}); !errors.Is(err, ErrInTheWay) {
		t.Errorf("got %v, want ErrInTheWay", err)
	}
	if err := Update(dir, list, nil); err != nil || listing(t, dir) != "a" {
		t.Errorf("got %v and %q, want the file to stay", err, listing(t, dir))
	}
}
