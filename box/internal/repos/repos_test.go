//go:build linux

package repos

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/runs"
	"box/worktree"
)

// A world is a folder with the project p, and a home folder of its own.
type world struct {
	*testing.T
	top, cache string
}

func newWorld(t *testing.T, script string) world {
	t.Helper()
	w := world{t, disk.Resolve(t.TempDir()), t.TempDir()}
	t.Setenv("HOME", w.top+"/home")
	t.Setenv("XDG_CONFIG_HOME", "")
	t.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	w.sh("mkdir home p m; " + script)
	return w
}

// sh runs a script in which "repo DIR" makes a repository.
func (w world) sh(script string) {
	w.Helper()
	cmd := exec.CommandContext(w.Context(), "sh", "-ec", `repo() { git init -q --template= "$@"; }; `+script)
	cmd.Dir = w.top
	cmd.Env = append(os.Environ(), "GIT_AUTHOR_NAME=a", "GIT_AUTHOR_EMAIL=a@test", "GIT_COMMITTER_NAME=a", "GIT_COMMITTER_EMAIL=a@test")
	if out, err := cmd.CombinedOutput(); err != nil {
		w.Fatalf("%v: %s", err, out)
	}
}

func (w world) memory() Memory { return NewMemory(w.cache, w.top+"/p") }

// find returns the seals, but for the project's .git, and the notices. The mount "p" stands for working in place.
func (w world) find(b budget, mounts string) (sealed, said string) {
	w.Helper()
	q := Query{
		Project: w.top + "/p", Memory: w.memory(),
		Covered: func(string) bool { return false },
		Tracked: func(path string) bool { return strings.Contains(path, "/testdata/") },
		GitPaths: func(dir string) worktree.GitPaths {
			return worktree.FindGitPaths(w.Context(), dir, func() (string, error) { return exec.LookPath("git") }, w.cache)
		},
	}
	for mount := range strings.FieldsSeq(mounts) {
		if mount == "p" {
			q.InPlace = true
		} else {
			q.Mounts = append(q.Mounts, filepath.Join(w.top, mount))
		}
	}
	seals, notices, err := find(w.Context(), q, b)
	if err != nil {
		w.Fatal(err)
	}
	var paths []string
	for _, s := range seals {
		if s.Path != q.Project+"/.git" {
			paths = append(paths, s.Path[len(w.top)+1:])
		}
	}
	return strings.Join(paths, " "), strings.ReplaceAll(strings.Join(notices.Texts(), "\n"), w.top+"/", "")
}

func TestFind(t *testing.T) {
	const commit = "git -C m commit -q --allow-empty -m first; "
	for _, tt := range []struct{ name, script, mounts, want, notice string }{
		{"no repository", "mkdir -p m/a/.git m/b; touch m/b/.git m/HEAD", "m p", "", ""},
		{"the mount itself", "repo m", "m", "m/.git", ""},
		{"not mounted", "repo m", "p", "", ""},
		{"deep, and in another", "repo m/a/b/c; repo m/a/b/c/node_modules/d", "m", "m/a/b/c/.git m/a/b/c/node_modules/d/.git", ""},
		{"bare", "repo --bare m/r.git", "m", "m/r.git", ""},
		{"the mount is bare", "repo --bare m", "m", "m", "m is mounted read-only"},
		{"the mount is a .git", "repo m", "m/.git", "m/.git", "m/.git is mounted read-only"},
		{"the mount is a file in a .git", "repo m", "m/.git/config", "m/.git", "config is mounted read-only"},
		{"a linked worktree", "repo m;" + commit + "git -C m worktree add -q ../w", "w", "w/.git", ""},
		{"a git directory by another name", "repo --separate-git-dir m/store m/w", "m", "m/store m/w/.git", ""},
		{"a submodule that is not checked out", "repo m;" + commit + "mkdir m/s; git -C m update-index --add --cacheinfo 160000,$(git -C m rev-parse HEAD),s", "m", "m/.git m/s", ""},
		{"husky", "repo m; mkdir m/.husky", "m", "m/.git m/.husky", ""},
		{"a missing hook folder", "repo m; git -C m config core.hooksPath a/hooks", "m", "m/.git m/a/hooks", ""},
		{"hooks turned off", "repo m; git -C m config core.hooksPath /dev/null", "m", "m/.git", ""},
		{"hooks at the top", "repo m; git -C m config core.hooksPath .", "m", "m/.git", "obeys m, which can't"},
		{"a linked hook", "repo m; mkdir m/.git/hooks; touch m/check; ln -s ../../check m/.git/hooks/pre-push", "m", "m/.git m/check", ""},
		{"a linked hook folder", "repo m; mkdir m/real; ln -s real m/link; git -C m config core.hooksPath link", "m", "m/.git m/real", "obeys m/link, which can't"},
		{"a linked .git", "repo m/a; mv m/a/.git m/store; ln -s ../store m/a/.git", "m", "m/store", "obeys m/a/.git, which can't"},
		{"includes", "repo m; git -C m config include.path ../one; git config -f m/one include.path two; touch m/two", "m", "m/.git m/one m/two", ""},
		{"a missing include", "repo m; git -C m config include.path ../one", "m", "m/.git", "obeys m/one, which can't"},
		{"part of a work tree", "repo m; mkdir -p m/a/hooks; git -C m config core.hooksPath a/hooks", "m/a", "m/a/hooks", ""},
		{"the project's hooks, outside it", "repo p; mkdir m/h; git -C p config core.hooksPath ../m/h", "m p", "m/h", ""},
		{"the project's hooks, in a worktree", "repo p; mkdir p/.husky", "p/.husky", "p/.husky", "p/.husky is mounted read-only"},
		{"the project's hooks have a copy", "repo p; mkdir p/.husky", "m p", "", ""},
		{"the user's config", "mkdir m/h; git config -f m/config core.hooksPath $PWD/m/h; ln -s ../m/config home/.gitconfig", "m", "m/config m/h", ""},
		{"nested in the project", "repo p; repo p/vendor/a; repo p/venv; repo p/build/_deps/b", "p", "p/vendor/a/.git p/venv/.git", ""},
		{"bare in the project", "repo --bare p/remote.git; repo --bare p/testdata/r.git", "p", "p/remote.git", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			w := newWorld(t, tt.script)
			for range 2 { // the second answer comes from the cache
				sealed, said := w.find(usualBudget, tt.mounts)
				if sealed != tt.want || !strings.Contains(said, tt.notice) || tt.notice == "" && said != "" {
					t.Fatalf("sealed %q and said %q, want %q and %q", sealed, said, tt.want, tt.notice)
				}
			}
		})
	}
}

func TestFindFollowsChangesOfConfig(t *testing.T) {
	w := newWorld(t, "repo m")
	w.find(usualBudget, "m")
	w.sh("git -C m config core.hooksPath hooks")
	if sealed, _ := w.find(usualBudget, "m"); sealed != "m/.git m/hooks" {
		t.Errorf("sealed %q", sealed)
	}
}

func TestFindSaysWhereItStopped(t *testing.T) {
	for _, small := range []budget{{5, 1000, usualBudget.time}, {1000, 10, usualBudget.time}} {
		w := newWorld(t, "repo m/a; repo m/z/z/deep; for n in 1 2 3 4 5 6 7 8 9; do mkdir m/a/$n; done")
		if sealed, said := w.find(small, "m"); sealed != "m/a/.git" || !strings.Contains(said, "m is too large to search") {
			t.Errorf("sealed %q and said %q", sealed, said)
		}
		// Once found, it can't be crowded out.
		w.find(usualBudget, "m")
		if sealed, _ := w.find(small, "m"); sealed != "m/a/.git m/z/z/deep/.git" {
			t.Errorf("sealed %q after a whole search", sealed)
		}
	}
}

func TestFindSealsAClosedFolder(t *testing.T) {
	if os.Getuid() == 0 {
		t.Skip("root can enter any folder")
	}
	w := newWorld(t, "repo m/a/b; mkdir -p m/c/d")
	w.find(usualBudget, "m")
	w.sh("chmod 0 m/a m/c")
	defer w.sh("chmod 700 m/a m/c")
	if sealed, said := w.find(usualBudget, "m"); sealed != "m/a" || !strings.Contains(said, "m/c can't be searched") {
		t.Errorf("sealed %q and said %q", sealed, said)
	}
}

func TestCloneOfABox(t *testing.T) {
	tick := func() { // so that no two steps share a time stamp
		for was := runs.Now(); runs.Now() <= was+20e6; {
			time.Sleep(time.Millisecond)
		}
	}
	w := newWorld(t, "repo p/before")
	if st, _ := runs.Stat(w.top); st.Btime.Sec == 0 {
		t.Skip("the file system keeps no birth times")
	}
	tick()
	start := runs.Now()
	w.sh("repo p/own; repo p/adopted; repo m")
	tick()
	if err := runs.Append(w.memory().RunsFile(), runs.Run{Start: start, End: runs.Now()}); err != nil {
		t.Fatal(err)
	}
	tick()
	w.sh("git -C p/adopted commit -q --allow-empty -m first; git -C p/own status")
	if sealed, _ := w.find(usualBudget, "m p"); sealed != "m/.git p/adopted/.git p/before/.git" {
		t.Errorf("sealed %q", sealed)
	}
}

func TestApply(t *testing.T) {
	// A mount is SOURCE, or SOURCE=TARGET, with + if it is writable.
	for _, tt := range []struct{ name, mounts, seals, want string }{
		{"folders above are pinned", "/m+", "/m/a/b/.git", "/m+ /m/a+ /m/a/b+ /m/a/b/.git"},
		{"read-only already", "/m", "/m/a/.git", "/m"},
		{"a neighbour", "/m+", "/m2/.git", "/m+"},
		{"within a seal", "/m/.git/hooks+", "/m/.git", "/m/.git/hooks"},
		{"under two paths", "/m+ /m=/link+", "/m/.git", "/link+ /link/.git /m+ /m/.git"},
		{"opened in a read-only mount", "/m /m/a+", "/m/a/.git /m/b/.git", "/m /m/a+ /m/a/.git"},
		{"hidden", "/m+ /mask=/m/a/b", "/m/a/b/.git", "/m+ /m/a+ /m/a/b"},
		{"around the project", "/s+ /s/g/p+ /private=/s/g/p/.git+", "/s/g/p/.git", "/s+ /s/g+ /s/g/p+ /s/g/p/.git+"},
		{"around a worktree", "/s+ /files=/s/g/p+", "/s/g/p/.git", "/s+ /s/g+ /s/g/p+"},
		{"a bare repository around the project", "/s+ /s/g/p+", "/s/g /s/g/p/v/.git", "/s+ /s/g /s/g/p+ /s/g/p/v+ /s/g/p/v/.git"},
	} {
		var mounts []engine.Mount
		for text := range strings.FieldsSeq(tt.mounts) {
			text, writable := strings.CutSuffix(text, "+")
			source, _, _ := strings.Cut(text, "=")
			mounts = append(mounts, engine.Mount{Source: source, Target: text[strings.Index(text, "=")+1:], Writable: writable})
		}
		var seals []Seal
		for path := range strings.FieldsSeq(tt.seals) {
			seals = append(seals, Seal{Path: path})
		}
		top := map[string]bool{}
		for _, m := range Apply(mounts, seals, "/s/g/p") {
			top[m.Target] = m.Writable
		}
		var got []string
		for target, writable := range top {
			got = append(got, fmt.Sprint(target, map[bool]string{true: "+"}[writable]))
		}
		if slices.Sort(got); strings.Join(got, " ") != tt.want {
			t.Errorf("%s: got %q, want %q", tt.name, got, tt.want)
		}
	}
}
