//go:build linux

package worktree

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// A listing made from the index must equal git's, and may be made only if the index
// matches HEAD.
func TestListingFromIndex(t *testing.T) {
	const files = `mkdir -p a/b a.b; for f in a/b/c a/b.c a/b0 a.b/c a- a0 'é x'; do echo "$f" >"$f"; done
chmod +x a0; ln -s a link; git add .; git update-index --add --cacheinfo "160000,$(git hash-object a0),sub"; git commit -qm files; `
	for _, tt := range []struct {
		name, script string
		clean        bool
	}{
		{"clean", "git init -q; " + files, true},
		{"sha256", "git init -q --object-format=sha256; " + files, true},
		{"edited", "git init -q; " + files + "echo more >>a/b/c", true},
		{"staged", "git init -q; " + files + "echo more >>a/b/c; git add a/b/c", false},
		{"mode", "git init -q; " + files + "git update-index --chmod=+x a/b0", false},
		{"removed", "git init -q; " + files + "git rm -q a/b0", false},
		{"intent", "git init -q; " + files + "touch new; git add -N new", false},
		{"sparse", "git init -q; " + files + "git sparse-checkout set --cone --sparse-index a.b", false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			f := newBox(t, tt.script)
			f.sync()
			before := f.gitRuns
			_, load, err := f.Tracked(t.Context(), "")
			must(t, err)
			entries, err := load()
			must(t, err)
			var lines []string
			for _, e := range entries {
				lines = append(lines, fmt.Sprintf("%06o %s %s", e.Mode, e.ID, e.Path))
			}
			equal(t, strings.Join(lines, "\n"), f.host(`git -c core.quotepath=off ls-tree -r HEAD | sed -E 's/ [a-z]+ / /; s/\t/ /'`))
			equal(t, f.gitRuns == before, tt.clean)
			f.host("git fsck --no-dangling --no-progress")
		})
	}
}

func TestUserSettingsAreShared(t *testing.T) {
	f := newBox(t, "repo")
	f.Cache = f.home + "/cache"
	f.sync()
	other := f.Private
	other.Dir, other.Git = f.home+"/other", noGit
	// Only git follows an include, so the name shows where the answer came from.
	must(t, os.WriteFile(f.home+"/included", []byte("[user]\nname = Grace\n"), 0o600))
	f.host("git config --global include.path ~/included")
	equal(t, other.project().UserSettings(t.Context()).Value.Get("user.name"), "Ada")
	equal(t, f.project().UserSettings(t.Context()).Value.Get("user.name"), "Grace")
	equal(t, other.project().UserSettings(t.Context()).Value.Get("user.name"), "Grace")
}
