//go:build linux

package dotfiles

import (
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"

	"box/box/internal/boxtest"
)

// newHome runs script in a new home folder, where a box can write the folder shop.
func newHome(t *testing.T, script string) Home {
	t.Helper()
	h, project := boxtest.NewHost(t)
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = h.Home
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return Home{Dir: h.Home, Writable: []string{project}, WhyPrivate: h.WhyPrivate}
}

func TestFind(t *testing.T) {
	for _, tt := range []struct{ name, script, files, notice string }{
		{"a file", "touch .a", ".a", ""},
		{"a folder", "mkdir -p .a/b .a/.git; touch .a/b/c .a/.git/config; mkfifo .a/fifo", ".a/b/c", ""},
		{"a manager's links", "mkdir d e; touch e/f; ln -s d .a; ln -s ../e/f d/g; ln -s . d/loop", ".a/g", ""},
		{"a file in a project", "touch shop/a; ln -s shop/a .a", ".a", ""},
		{"a link in a project", "touch key; ln -s ../key shop/a; ln -s shop/a .a", "", "a box can change the symlink"},
		{"a link in a project's folder", "touch key shop/b; ln -s ../key shop/a; ln -s shop .a", ".a/b", "a box can change the symlink"},
		{"a link to the home", "mkdir .a; touch key; ln -s .. .a/up", "", "it is your home folder"},
		{"box's own files", "mkdir -p .a .config/box; touch .config/box/x; ln -s ../.config/box/x .a", "", "box's own state or settings"},
		{"a missing file", "", "", "no such file"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			set, err := Find(newHome(t, tt.script), []string{".a"})
			boxtest.Must(t, err)
			var names []string
			for _, f := range set.Files {
				names = append(names, f.Name)
			}
			said := strings.Join(set.Notices.Texts(), "\n")
			if strings.Join(names, " ") != tt.files || !strings.Contains(said, tt.notice) || (said == "") != (tt.notice == "") {
				t.Errorf("got %q and %q, want %q and %q", names, said, tt.files, tt.notice)
			}
		})
	}
	_, err := Find(newHome(t, "truncate -s 65M .a"), []string{".a"})
	boxtest.WantHint(t, err, "64 MiB")
}

func TestCopyTo(t *testing.T) {
	home, dir := newHome(t, "mkdir .d; echo one >.a; echo run >.d/x; chmod 755 .d/x"), t.TempDir()+"/copies"
	check := func(want string, names ...string) {
		t.Helper()
		set, err := Find(home, names)
		boxtest.Must(t, err)
		boxtest.Must(t, set.CopyTo(dir))
		var got string
		_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, _ error) error {
			if text, err := fs.ReadFile(os.DirFS(dir), name); err == nil {
				info, _ := entry.Info()
				got += name + " " + info.Mode().String() + " " + string(text)
			}
			return nil
		})
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	check(".a -rw------- one\n.d/x -rwx------ run\n", ".a", ".d")
	boxtest.Write(t, home.Dir+"/.a", "another\n")
	check(".a -rw------- another\n", ".a")
	check("")
}

func TestCopyToRefusesALinkMadeMeanwhile(t *testing.T) {
	home := newHome(t, "mkdir shop/d keys; touch shop/d/a keys/a; ln -s shop/d/a .a")
	set, err := Find(home, []string{".a"})
	boxtest.Must(t, err)
	boxtest.Must(t, os.RemoveAll(home.Dir+"/shop/d"))
	boxtest.Must(t, os.Symlink("../keys", home.Dir+"/shop/d"))
	boxtest.WantHint(t, set.CopyTo(t.TempDir()+"/copies"), "was replaced")
}
