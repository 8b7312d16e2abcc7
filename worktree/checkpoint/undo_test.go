//go:build linux

package checkpoint

import (
	"context"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestUndoAndRedo(t *testing.T) {
	for name, script := range map[string]string{
		"everything removed": "chmod u+w ro; rm -rf * .gitattributes",
		"edits":              "echo x >>a; echo x >crlf; mkdir -p n/e/w; echo x >n/e/f; mv secret d/moved",
		"modes":              "chmod 755 a secret; chmod 644 tool; chmod 711 d",
		"types":              "rm -r d a link; echo x >d; mkdir a link; echo x >a/f; rm crlf; ln -s a crlf; rmdir empty; ln -s d empty",
		"read-only folders":  "mkdir -p cache/m; echo x >cache/m/f; chmod 555 cache/m cache; chmod u+w ro; rm ro/f; chmod u-w ro",
	} {
		for _, repository := range []bool{true, false} {
			t.Run(name, func(t *testing.T) {
				p := newProject(t)
				p.write("a", "a\n", "d/e/f", "f\n", "crlf", "a\r\nb\r\n", "ro/f", "f", "\xff\n\x1b", "odd", ".gitattributes", "* text=auto\n")
				p.sh("echo x >tool; chmod 750 tool; ln -s d/e link; mkdir empty; chmod 555 ro")
				t.Cleanup(func() { p.sh("chmod -R u+w .") })
				if repository {
					p.git("init", "-q")
					p.commit()
				}
				p.sh("echo user >>a; echo s >secret; chmod 600 secret")
				before := p.tree()
				p.run(script)
				after := p.tree()
				p.run("true")

				p.equal(p.undo().Redo, false)
				p.equal(p.tree(), before)
				p.wantChanges("")
				p.equal(p.undo().Redo, true)
				p.equal(p.tree(), after)
				p.undo()
				p.equal(p.tree(), before)
			})
		}
	}
}

func TestUndoLists(t *testing.T) {
	p := newProject(t, "a", "a", "d/b", "b")
	if _, err := p.PlanUndo(t.Context()); !errors.Is(err, ErrNothingToUndo) {
		t.Errorf("got %v", err)
	}
	p.run("rm -r d; echo x >a; mkdir n empty; echo x >n/f")
	u := p.undo()
	p.equal(u.Restore, []string{"a", "d/b"})
	p.equal(u.Delete, []string{"empty/", "n/f"})
}

func TestUndoSkipsTheUsersEdits(t *testing.T) {
	p := newProject(t, "a", "a", "b", "b", "c", "c", "gone", "g")
	p.run("mkdir n; for f in a b c n/new n/late; do echo box >$f; done; rm gone")
	p.write("a", "user", "n/new", "user", "gone", "user")
	u, err := p.PlanUndo(t.Context())
	p.must(err)
	p.equal(u.Skipped, []Skip{{"a", editedSince}, {"gone", editedSince}, {"n/new", editedSince}})
	p.write("b", "user", "n/late", "user")
	skips, err := p.Apply(t.Context(), u)
	p.must(err)
	p.equal(skips, []Skip{{"b", editedSince}, {"n/late", editedSince}})
	for _, name := range []string{"a", "b", "gone", "n/new", "n/late"} {
		p.equal(p.read(name), "user")
	}
	p.equal(p.read("c"), "c")
}

func TestUndoKeepsIgnoredFiles(t *testing.T) {
	for name, tt := range map[string]struct{ script, at, skipped string }{
		"rule removed":  {"rm .gitignore", ".env", ""},
		"force added":   {"git add -f .env; git commit -qm box", ".env", ".env"},
		"moved to view": {"mv .env seen", "seen", "seen"},
		"in new folder": {"mkdir n; echo x >n/f; mv .env n", "n/.env", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, ".gitignore", ".env\n")
			p.write(".env", "mine")
			top, err := p.openTop()
			p.must(err)
			defer top.close()
			if tt.at == "seen" && top.born(".env") == 0 {
				t.Skip("the file system keeps no birth times")
			}
			p.run(tt.script)
			p.run("true")
			p.undo(strings.Fields(tt.skipped)...)
			p.equal(p.read(tt.at), "mine")
		})
	}
}

func TestUndoFollowsNoLink(t *testing.T) {
	p := newProject(t, "d/f", "inside", "e/f", "inside", "g", "inside", "h", "inside")
	p.sh("mkdir ../out; printf outside >../out/f; printf outside >../out/new")
	p.run("rm -r d g e/f; ln -s ../out d; ln -s ../out/f g; printf outside >e/new; echo x >h; ln h ../out/hard")
	u, err := p.PlanUndo(t.Context())
	p.must(err)
	p.sh("rm -r e; ln -s ../out e")
	skips, err := p.Apply(t.Context(), u)
	p.must(err)
	p.equal(len(skips), 2)
	p.equal(p.read("d/f")+p.read("g")+p.read("h"), "insideinsideinside")
	p.equal(p.read("../out/f")+p.read("../out/new")+p.read("../out/hard"), "outsideoutsidex\n")
}

func TestLargeFiles(t *testing.T) {
	p := newProject(t, "log", "1\n")
	p.sh("truncate -s 65M big same")
	p.run("truncate -s 66M big new log")
	p.wantChanges("", "modified big", "modified log", "added new")
	p.equal(p.patch(""), "# not recorded: big\n# not recorded: log\n# not recorded: new\n")
	p.undo("big", "new")
	p.equal(p.read("log"), "1\n")
	p.equal(p.objects(), 0)
}

func TestMark(t *testing.T) {
	p := newProject(t, "a", "1\n")
	p.during(func() {
		p.write("a", "2\n", "b", "2\n")
		files, err := p.Mark(t.Context())
		p.must(err)
		p.equal(files, 2)
		p.write("a", "3\n")
	})
	p.undo()
	p.equal(p.read("a")+p.read("b"), "2\n2\n")
	p.write("c", "user")
	_, err := p.Mark(t.Context())
	p.must(err)
	p.wantChanges("", "modified a +1 -1", "added b +1 -0")
}

func TestUndoAfterHostPrune(t *testing.T) {
	p := newProject(t, "a", "1")
	p.sh("printf staged >a; git add a")
	p.run("rm a")
	p.sh("git reset -q; git gc -q --prune=now")
	p.undo()
	p.equal(p.read("a"), "staged")
}

func TestUndoRefusesDamagedContents(t *testing.T) {
	p := newProject(t)
	p.write("a", "1")
	p.run("printf 2 >a")
	p.must(os.WriteFile(p.path(objectsDir, blobID(20, []byte("1")).hex()), []byte("x"), 0o600))
	p.undo("a")
	p.equal(p.read("a"), "2")
	p.must(os.Truncate(p.path(manifestFile), 20))
	if _, err := p.Changes(t.Context(), ""); !errors.Is(err, errDamaged) {
		t.Errorf("got %v", err)
	}
	p.run("true")
}

func TestMissingBlob(t *testing.T) {
	p := newProject(t, "a", "1", "b", "2")
	p.run("rm a b")
	lost := blobID(20, []byte("1")).hex()
	p.sh("rm -f .git/objects/" + lost[:2] + "/" + lost[2:])
	p.wantChanges("", "deleted a", "deleted b +0 -1")
	p.undo("a")
	p.equal(p.read("b"), "2")
}

// cancelOnBlobs cuts an undo short between its deletions and its restores.
type cancelOnBlobs struct{ *project }

func (cancelOnBlobs) Blobs(context.Context, []string, func(string, int64, io.Reader) error) error {
	return context.Canceled
}

func TestInterruptedUndoCanBeFinished(t *testing.T) {
	p := newProject(t, "a", "1", "d/b", "1")
	before := p.tree()
	p.run("rm -r a d; echo x >new")
	after := p.tree()
	u, err := p.PlanUndo(t.Context())
	p.must(err)
	if _, err := (Store{Files: p.Files, Dir: p.Dir, Repo: cancelOnBlobs{p}}).Apply(t.Context(), u); err == nil {
		t.Fatal("no error")
	}
	p.equal(p.undo().Redo, false)
	p.equal(p.tree(), before)
	p.undo()
	p.equal(p.tree(), after)
}

func TestUnreadable(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root reads everything")
	}
	p := newProject(t, "a", "a\n", "d/f", "f\n", "e/f", "f\n")
	t.Cleanup(func() { p.sh("chmod -R u+rwx .") })
	before := p.tree()
	p.run("chmod 0 a d; chmod 444 e")
	p.wantChanges("", "modified a", "ignored d/ !", "ignored e/ !")
	p.undo("d/", "e/")
	p.equal(p.tree(), before)

	p.sh("mkdir mine; echo x >mine/f; chmod 0 mine")
	p.run("chmod 700 mine")
	p.undo("mine/f")
}

func TestTreeChangesDuringTheWalk(t *testing.T) {
	p := newProject(t)
	p.sh("mkdir ../out d; echo outside >../out/f; echo inside >d/f; echo inside >g; ln -s ../out d2; mkfifo g2")
	ctx, stop := context.WithCancel(t.Context())
	done := make(chan bool)
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			for _, name := range []string{p.Files + "/d", p.Files + "/g"} {
				_, _, _ = syscall.Rename(name, name+"3"), syscall.Rename(name+"2", name), syscall.Rename(name+"3", name+"2")
			}
		}
	}()
	defer func() { stop(); <-done }()
	for range 200 {
		p.must(p.Begin(t.Context()))
		if _, err := os.Stat(p.path(objectsDir, blobID(20, []byte("outside\n")).hex())); err == nil {
			t.Fatal("a link was followed")
		}
	}
}
