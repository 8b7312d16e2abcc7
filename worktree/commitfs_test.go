//go:build linux

package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/fstest"

	"box/worktree/internal/git"
	"box/worktree/internal/gitfile"
	"box/worktree/safefile"
)

func (f *fixture) openCommit(from string) *CommitFS {
	f.t.Helper()
	files, err := f.OpenCommit(f.t.Context(), from)
	must(f.t, err)
	f.t.Cleanup(func() { must(f.t, files.Close()) })
	return files
}

func wantFile(t *testing.T, files fs.FS, name, want string) {
	t.Helper()
	if got, err := fs.ReadFile(files, name); err != nil || string(got) != want {
		t.Errorf("%s has %.40q, %v; want %.40q", name, got, err, want)
	}
}

func TestCommitFS(t *testing.T) {
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			f := newFixture(t, "repo --object-format="+format+`
				mkdir -p a/b; commit a/b/c; commit a.txt; commit 'é "x"'; : >empty; echo x >run; chmod +x run; ln -s b/c a/link; git add .
				git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module; git commit -qm all
				git branch then; commit later; echo edited >one`)
			files := f.openCommit("then")
			must(t, fstest.TestFS(files, "one", "a/b/c", "a.txt", `é "x"`, "empty", "run", "a/link", "module"))
			equal(t, files.Commit(), f.host("git rev-parse then"))
			wantFile(t, files, "one", "one\n")
			wantFile(t, f.openCommit(""), "later", "later\n")
			for name, mode := range map[string]fs.FileMode{"one": 0o644, "run": 0o755, "a": fs.ModeDir | 0o755, "module": fs.ModeDir | 0o755, "a/link": fs.ModeSymlink | 0o777} {
				info, err := files.Lstat(name)
				must(t, err)
				equal(t, info.Mode(), mode)
				equal(t, info.Sys().(interface{ ObjectID() string }).ObjectID(), f.host("git rev-parse then:"+name))
			}
		})
	}
}

func TestCommitFSPaths(t *testing.T) {
	files := newFixture(t, `repo; mkdir -p a/b; commit a/b/c; echo x >untracked
		ln -s a/b deep; ln -s deep/../../one up; ln -s ./a//b/ loose; ln -s ../project/one out; ln -s "$PWD/one" absolute
		ln -s loop loop; ln -s gone dangling; git add . ':!untracked'; git commit -qm links`).openCommit("")
	for name, want := range map[string]error{
		"deep/c": nil, "up": nil, "loose/c": nil,
		"out": safefile.ErrEscapes, "absolute": safefile.ErrEscapes, "loop": syscall.ELOOP, "dangling": fs.ErrNotExist,
		"one/x": syscall.ENOTDIR, "a": syscall.EISDIR,
		"untracked": fs.ErrNotExist, ".git/HEAD": fs.ErrNotExist, "ONE": fs.ErrNotExist,
		"a/../one": fs.ErrInvalid, "/one": fs.ErrInvalid, strings.Repeat("a", gitfile.MaxPath+1): syscall.ENAMETOOLONG,
	} {
		if _, err := fs.ReadFile(files, name); !errors.Is(err, want) {
			t.Errorf("reading %.20s gave %.80v, want %v", name, err, want)
		}
	}
	target, err := files.ReadLink("out")
	must(t, err)
	equal(t, target, "../project/one")
	_, err = files.ReadLink("one")
	equal(t, errors.Is(err, fs.ErrInvalid), true)
}

func TestCommitFSLargeFiles(t *testing.T) {
	files := newFixture(t, fmt.Sprintf("repo; truncate -s %d held; truncate -s %d streamed; git add .; git commit -qm big", git.MaxInMemory, git.MaxInMemory+1)).openCommit("")
	// A half-read file must not block reading another.
	half, err := files.Open("streamed")
	must(t, err)
	_, err = half.Read(make([]byte, 1))
	must(t, err)
	var readers sync.WaitGroup
	for name, size := range map[string]int{"held": git.MaxInMemory, "streamed": git.MaxInMemory + 1} {
		for range 2 {
			readers.Go(func() { wantFile(t, files, name, string(make([]byte, size))) })
		}
	}
	readers.Wait()

	must(t, files.Close())
	if _, err := io.ReadAll(half); err == nil {
		t.Error("a file that was cut short ended without an error")
	}
	must(t, half.Close())
}

func TestCommitFSMissingObject(t *testing.T) {
	files := newFixture(t, `repo; rm -f .git/objects/$(git rev-parse HEAD:one | sed 's|..|&/|')`).openCommit("")
	_, err := fs.ReadFile(files, "one")
	contains(t, fmt.Sprint(err), "lacks the blob")
	wantFile(t, files, "two", "two\n")
}

func TestCommitFSEnds(t *testing.T) {
	f := newFixture(t, "repo; mkdir ../tmp")
	t.Setenv("TMPDIR", f.home+"/tmp")
	_, err := f.OpenCommit(t.Context(), "unknown")
	equal(t, errors.Is(err, ErrUnknownRef), true)

	ctx, cancel := context.WithCancel(t.Context())
	files, err := f.OpenCommit(ctx, "")
	must(t, err)
	cancel()
	_, err = files.Stat("one")
	equal(t, errors.Is(err, context.Canceled), true)
	must(t, files.Close())
	_, err = files.Stat("one")
	equal(t, errors.Is(err, fs.ErrClosed), true)
	must(t, os.Remove(f.home+"/tmp")) // fails unless the folder is empty
}

func TestCommitFSForgedTrees(t *testing.T) {
	f := newFixture(t, "repo")
	for _, tt := range []struct{ entries, want string }{
		{`100644 ..git\0$id`, "<nil>"},
		{`100644 ..\0$id`, "forbidden name"},
		{`100644 a/b\0$id`, "forbidden name"},
		{`100644 \0$id`, "damaged"},
		{`40000 .GIT\0$id`, "forbidden name"},
		{`120000 a\0${id}100644 a.b\0${id}40000 a\0$id`, "two files"},
		{`100644 a\0short`, "damaged"},
		{`x a\0$id`, "damaged"},
	} {
		commit := f.host(`id=xxxxxxxxxxxxxxxxxxxx; git commit-tree -m forged $(printf "` + tt.entries + `" | git hash-object -w -t tree --literally --stdin)`)
		_, err := f.openCommit(commit).ReadDir(".")
		contains(t, fmt.Sprint(err), tt.want)
	}
}

func TestCommitFSStorage(t *testing.T) {
	const files = "repo; mkdir a; commit a/b; ln -s a link; git add link; git commit -qm link; "
	const loose = `id=$(git rev-parse HEAD:a/b); file=$(echo $id | sed 's|..|&/|'); `
	for _, tt := range []struct{ name, script, want string }{
		{"packed", "git gc -q", "a/b\n <nil>"},
		{"alternates", "mv .git/objects store; mkdir -p .git/objects/info; echo $PWD/store >.git/objects/info/alternates", "a/b\n <nil>"},
		{"alternates outside", loose + "mkdir -p ~/store/${file%/*}; mv .git/objects/$file ~/store/$file; echo ~/store >.git/objects/info/alternates", "lacks the blob"},
		// Some readers of git's objects also look in the folders of an unfinished push.
		{"named pipe", loose + "cd .git/objects; rm -f $file; mkdir -p incoming-x/${file%/*}; mkfifo incoming-x/$file", "lacks the blob"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			data, err := fs.ReadFile(newFixture(t, files+tt.script).openCommit(""), "link/b")
			contains(t, fmt.Sprintf("%s %v", data, err), tt.want)
		})
	}
}
