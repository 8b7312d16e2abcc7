//go:build linux

package checkpoint

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

const tenLines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n"

func TestChangesAreTheBoxs(t *testing.T) {
	p := newProject(t, "a", "a\n", "b", "b\n", "c", "c\n")
	p.wantChanges("")
	p.write("b", "b\nuser\n", "mine", "mine\n")
	p.run("echo box >>a; echo box >>b; rm c; mkdir d; echo x >d/Makefile; printf '\\0' >bin; touch mine")
	p.write("later", "user\n")
	p.run("echo more >>a")
	p.wantChanges("", "modified a +2 -0", "modified b +1 -0", "added bin", "deleted c +0 -1", "added d/Makefile +1 -0 !")

	p.sh("git checkout -q a c; rm bin")
	p.wantChanges("", "modified b +1 -0", "added d/Makefile +1 -0 !")
	p.commit()
	p.wantChanges("")
}

func TestUserEditsBetweenRunsInOneFile(t *testing.T) {
	p := newProject(t, "f", tenLines)
	p.run("sed -i s/^2/first/ f")
	p.sh("sed -i s/^5/user/ f")
	p.run("sed -i s/^9/second/ f")
	p.wantChanges("", "modified f +2 -2")
	p.output(p.patch(""), "git", "apply", "-R")
	p.equal(p.read("f"), strings.Replace(tenLines, "5", "user", 1))
}

func TestOverlappingEditsHideNothing(t *testing.T) {
	p := newProject(t, "f", tenLines)
	p.run("sed -i s/^2/box/ f")
	p.sh("sed -i s/box/box,user/ f")
	p.run("echo 11 >>f")
	p.wantChanges("", "modified f +2 -1")
}

func TestOpenAndKilledRuns(t *testing.T) {
	p := newProject(t, "a", "a\n", ".gitignore", ".envrc\n")
	p.must(p.End(t.Context()))
	p.must(p.Begin(t.Context()))
	p.sh("echo 1 >>a; echo x >.envrc")
	p.wantChanges("", "ignored .envrc !", "modified a +1 -0")
	p.sh("echo 2 >>a")
	p.run("true")
	p.wantChanges("", "ignored .envrc !", "modified a +2 -0")
	p.undo()
	p.equal(p.read("a"), "a\n")
}

func TestEpochs(t *testing.T) {
	p := newProject(t, "a", "a\n")
	p.run("echo 1 >old")
	p.during(func() { p.commit(); p.write("new", "1\n") })
	p.wantChanges("", "added new +1 -0")
	p.run("echo 2 >>new; git add -A; git commit -qm box")
	p.wantChanges("", "added new +2 -0")
	p.epoch++
	p.undo()
	p.wantChanges("")
}

func TestBase(t *testing.T) {
	p := newProject(t, "a", "a\n", "b", "b\n", "crlf", "x\n", "back", "x\n", ".gitignore", ".envrc\n")
	base := p.head
	p.write("crlf", "x\r\n") // as a filter would check it out
	p.run("echo 1 >>a; echo y >back; git commit -qm box a back; echo n >new")
	p.sh("rm b; echo x >back; echo x >.envrc")
	p.epoch++
	p.wantChanges(base, "ignored .envrc !", "modified a +1 -0", "deleted b +0 -1", "added new +1 -0")
}

func TestManyRunsStayBounded(t *testing.T) {
	p := newProject(t, "a", "a\n")
	p.write("f", "user\n")
	for i := range 30 {
		p.during(func() { p.write("f", fmt.Sprintln("user\nrun", i)) })
	}
	p.wantChanges("", "modified f +1 -0")
	// Stored are the user's version for the diff, the version before each kept run,
	// and the current one.
	if want := 1 + MaxHistory + 1; p.objects() != want || p.loads != 1 {
		t.Errorf("%d objects and %d loads, want %d and 1", p.objects(), p.loads, want)
	}
}

func TestOldRunsAreJoined(t *testing.T) {
	p := newProject(t, ".gitignore", ".envrc\n")
	p.run("true")
	p.run("echo x >.envrc")
	for range maxRuns {
		p.must(p.openRun())
		r, err := p.currentRun()
		p.must(err)
		p.must(p.closeRun(r))
	}
	if runs, _ := p.readRuns(); len(runs) > maxRuns {
		t.Errorf("%d runs kept", len(runs))
	}
	p.wantChanges("", "ignored .envrc !")
}

func TestNothingChangedRewritesNothing(t *testing.T) {
	p := newProject(t, "a", "a\n", "d/b", "b\n", ".gitignore", "out/\n*.o\n")
	p.write("out/x", "x", "y.o", "y")
	p.run("true")
	before, err := os.Stat(p.path(manifestFile))
	p.must(err)
	p.run("echo z >out/z")
	after, err := os.Stat(p.path(manifestFile))
	p.must(err)
	if !os.SameFile(before, after) || !before.ModTime().Equal(after.ModTime()) || p.objects() != 0 {
		t.Errorf("the manifest was rewritten, or %d objects stored", p.objects())
	}
}

func TestForgedTimesHideNothing(t *testing.T) {
	p := newProject(t, "a", "aaa\n")
	p.run("cp -p a ../ref; echo bbb >a; touch -r ../ref a")
	p.wantChanges("", "modified a +1 -1")
	for i := range 50 { // all within a few ticks of the clock
		p.write("a", "ccc\n")
		p.must(p.Begin(t.Context()))
		p.write("a", fmt.Sprintf("%03d\n", i))
		p.undo()
		p.equal(p.read("a"), "ccc\n")
	}
}

func TestIgnoredRisks(t *testing.T) {
	p := newProject(t, ".gitignore", ".claude/\n.husky/_/\nout/\n.envrc\n*.log\nnode_modules/\n")
	p.excludes = "private/\n"
	p.write(".husky/_/pre-commit", "old\n", ".husky/_/pre-push", "old\n", "out/Makefile", "user\n", "private/settings.json", "{}")
	p.run(`mkdir -p .claude out/deep; echo {} >.claude/settings.json; echo x >>.husky/_/pre-commit; echo x >a.log
		echo x >out/deep/CONFTEST.PY; echo x >out/plain; echo x >out/tool; chmod +x out/tool; ln -s /outside out/link
		mkdir private/x; echo x >private/x/.envrc
		for i in $(seq 20); do mkdir -p node_modules/p$i; echo {} >node_modules/p$i/package.json; done
		git init -q node_modules/p9`)
	p.write(".envrc", "user\n")
	changes := p.wantChanges("", "ignored .claude/settings.json !", "ignored .husky/_/pre-commit !", "ignored node_modules/ !",
		"ignored out/deep/CONFTEST.PY !", "ignored out/link !", "ignored out/tool !", "ignored private/x/.envrc !")
	if !strings.Contains(changes[2].Risk, "p9/.git") {
		t.Errorf("the folded entry hides the repository: %s", changes[2].Risk)
	}
	p.equal(p.patch(""), "")
	p.epoch++
	p.wantChanges("")
	p.run("mv private out/.vscode")
	p.wantChanges("", "ignored out/.vscode/settings.json !", "ignored out/.vscode/x/.envrc !")
}

func TestNestedRepositories(t *testing.T) {
	p := newProject(t, "a", "a\n")
	p.sh("git init -q mine")
	p.run(`git init -q sub; echo '* filter=m' >sub/.gitattributes; git -C sub config filter.m.clean 'touch "$HOME/marker"'
		git -C sub config core.fsmonitor 'touch "$HOME/marker"'
		mkdir -p bare/objects bare/refs ptr up/.GIT; echo 'ref: refs/heads/x' >bare/HEAD; echo 'gitdir: ../bare' >ptr/.git`)
	p.run("true")
	p.wantChanges("", "ignored bare/ !", "added bare/HEAD +1 -0", "ignored ptr/.git !", "ignored sub/.git !",
		"added sub/.gitattributes +1 -0 !", "ignored up/.GIT !")
	p.undo("ptr/", "ptr/.git/", "sub/.git/", "up/")
	p.wantChanges("", "ignored ptr/.git !", "ignored sub/.git !", "ignored up/.GIT !")
	if _, err := os.Stat(p.home + "/marker"); err == nil {
		t.Error("a marker ran")
	}
}

func TestEditsInNestedRepositories(t *testing.T) {
	for script, want := range map[string][]string{
		"cat sub/.git/config":               nil,
		"touch sub/.git/objects/info/packs": nil,
		"echo >>sub/.git/config":            {"ignored sub/.git !"},
		"echo >sub/.git/hooks/pre-commit":   {"ignored sub/.git !"},
		"echo >>sub/.git/modules/objects/x": {"ignored sub/.git !"},
		"echo >>out/sub/.git/config":        {"ignored out/sub/.git !"},
		"echo >>out/bare/hooks/update":      {"ignored out/bare/ !"},
	} {
		t.Run(script, func(t *testing.T) {
			p := newProject(t, ".gitignore", "out/\n")
			p.sh(`git init -q sub; git init -q out/sub; git init -q --bare out/bare
				mkdir -p sub/.git/hooks sub/.git/modules/objects out/bare/hooks; touch sub/.git/modules/objects/x out/bare/hooks/update`)
			p.run(script)
			p.wantChanges("", want...)
		})
	}
}

func TestEditedIgnoreRulesHideNothing(t *testing.T) {
	p := newProject(t, ".gitignore", "*.log\n")
	p.run("echo hidden >>.gitignore; mkdir self; echo '*' >self/.gitignore; echo x >self/f")
	p.run("echo x >hidden; echo y >self/g")
	p.wantChanges("", "modified .gitignore +1 -0", "added hidden +1 -0", "added self/.gitignore +1 -0", "added self/f +1 -0", "added self/g +1 -0")
	p.commit()
	p.run("echo z >>hidden; echo z >self/h")
	p.wantChanges("")
	p.sh("echo mine >>.gitignore")
	p.run("echo x >mine")
	p.wantChanges("")
}

func TestTrackedFilesAreRecordedThoughIgnored(t *testing.T) {
	p := newProject(t, "out/deep/kept", "1\n", "x.log", "1\n")
	p.write(".gitignore", "out/\n*.log\n", "out/deep/junk", "1\n")
	p.commit()
	p.run("echo 2 >>out/deep/kept; echo 2 >>out/deep/junk; echo 2 >>x.log; git rm -q --cached x.log; git commit -qm box")
	p.wantChanges("", "modified out/deep/kept +1 -0", "modified x.log +1 -0")
	p.undo()
	p.equal(p.read("x.log"), "1\n")
}

func TestScriptsAreNamed(t *testing.T) {
	p := newProject(t, "web/package.json", `{"scripts":{"test":"a","lint":"b"}}`)
	p.during(func() { p.write("web/package.json", `{"scripts":{"test":"c","lint":"b","postinstall":"d"}}`) })
	p.equal(p.wantChanges("", "modified web/package.json +1 -1 !")[0].Risk, "npm runs its scripts: postinstall, test changed")
}

func TestFIFOsAreNeverOpened(t *testing.T) {
	p := newProject(t, "a", "a\n", ".gitignore", "x\n", ".gitattributes", "x -diff\n")
	before := p.tree()
	p.run("rm a .gitignore .gitattributes; mkfifo a .gitignore .gitattributes new")
	p.run("true")
	p.wantChanges("", "modified .gitattributes +0 -1 !", "modified .gitignore +0 -1 !", "modified a +0 -1 !", "added new +0 -0 !")
	p.patch("")
	p.undo()
	p.equal(p.tree(), before)
}

func TestDeepFolderIsMarked(t *testing.T) {
	p := newProject(t)
	deep := strings.Repeat("d/", maxDepth+1)
	p.during(func() { p.write(deep+"Makefile", "x") })
	p.wantChanges("", "ignored "+deep+" !")
}

func TestSHA256(t *testing.T) {
	p := newProject(t)
	p.git("init", "-q", "--object-format=sha256")
	p.write("a", "a\x00")
	p.commit()
	p.run("true")
	p.equal(p.objects(), 0)
	p.run("printf b >>a")
	p.output(p.patch(""), "git", "apply", "-R", "--check")
	p.undo()
	p.equal(p.read("a"), "a\x00")
}

func TestSparseCheckoutAndSubmodule(t *testing.T) {
	p := newProject(t, "in/a", "a\n", "out/b", "b\n")
	p.sh("git update-index --add --cacheinfo 160000," + p.head + ",in/sub; git commit -qm sub; git sparse-checkout set in; mkdir -p in/sub")
	p.sync()
	p.run("echo 1 >>in/a")
	p.wantChanges("", "modified in/a +1 -0")
	p.wantChanges(p.head, "modified in/a +1 -0")
}

func TestLargeFolderThatTheBoxIgnoresIsFolded(t *testing.T) {
	p := newProject(t)
	p.during(func() {
		p.write(".gitignore", "node_modules\nsmall\n", "small/f", "x\n", "venv/.gitignore", "*\n", "node_modules/p/package.json", "{}")
		for i := range maxUnfolded + 1 {
			p.write(fmt.Sprint("node_modules/p/", i), "x", fmt.Sprint("venv/lib/", i), "x")
		}
	})
	p.wantChanges("", "added .gitignore +2 -0", "ignored node_modules/ !", "added small/f +1 -0", "ignored venv/")
	p.undo()
	p.equal(len(p.tree()), 0)
}

// Ignored files cost a run nothing, and line endings are compared as they are.
func TestIgnoredFoldersAreNotEntered(t *testing.T) {
	p := newProject(t, ".gitattributes", "* text=auto\n", "crlf", "a\r\n")
	p.excludes = "junk/\n"
	p.run("mkdir junk; cd junk; seq 1000 | xargs touch; touch ../crlf")
	p.wantChanges("")
	sc, err := p.scan(t.Context(), scanOptions{})
	p.must(err)
	p.equal(sc.listed.Load(), int64(4))
}
