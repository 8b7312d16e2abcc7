//go:build linux

package checkpoint

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"box/worktree/internal/record"
)

const pytest = `mkdir -p .pytest_cache/v; printf '# made by pytest\n*\n' >.pytest_cache/.gitignore; date +%N >.pytest_cache/v/nodeids`

func (p *project) history() []Run {
	p.t.Helper()
	runs, err := p.History()
	p.must(err)
	return runs
}

func numbers(runs []Run) string {
	var list []int
	for _, r := range runs {
		list = append(list, r.Number)
	}
	return fmt.Sprint(list)
}

func TestHistoryDescribesRuns(t *testing.T) {
	p := newProject(t, "a", "a", "d/b", "b")
	p.during(func() { p.Note("ls"); p.Note("make"); p.sh("rm -r d; echo x >a; mkdir e; touch f g") })
	p.during(func() { p.Note("true") })
	p.undo()
	runs := p.history()
	p.equal(numbers(runs), "[1 2]")
	r := runs[0]
	p.equal(fmt.Sprintln(r.Command, r.Added, r.Modified, r.Deleted, r.Paths, r.Undo), "ls; make 3 1 1 [a d/b e/] false\n")
	r = runs[1]
	p.equal(fmt.Sprintln(r.Added, r.Modified, r.Deleted, r.Undo, r.Undoes, r.Unfinished), "1 1 3 true 1 false\n")
}

func TestUndoToEachRun(t *testing.T) {
	p := newProject(t, "a", "a", "d/b", "b")
	p.write("mine", "uncommitted")
	var trees []map[string]string
	for _, script := range []string{"echo 1 >a; rm mine", "rm -r d; echo 2 >d; chmod 700 a", "rm d a; mkdir a; ln -s x a/link; echo 3 >mine", "rm -r *"} {
		trees = append(trees, p.tree())
		p.run(script)
	}
	last := p.tree()
	for _, n := range []int{3, 1, 4, 2} {
		p.undoTo(n)
		p.equal(p.tree(), trees[n-1])
	}
	p.undo()
	p.equal(p.tree(), trees[3])
	p.undoTo(5)
	p.equal(p.tree(), last)
	if _, err := p.Plan(t.Context(), Request{To: 99}); !errors.Is(err, ErrNoSuchRun) {
		t.Errorf("got %v", err)
	}
}

func TestUndoToStopsAtTheUsersEdits(t *testing.T) {
	p := newProject(t, "between", "0", "after", "0", "plain", "0")
	p.run("for f in *; do printf 1 >$f; done")
	p.write("between", "user", "own", "user")
	p.run("for f in between after plain; do printf 2 >$f; done")
	p.write("after", "user")
	p.undoTo(1, "after", "between")
	p.equal(p.read("between")+p.read("after")+p.read("own")+p.read("plain"), "useruseruser0")
}

func TestUndoToPassesALargeVersion(t *testing.T) {
	p := newProject(t, "log", "small")
	p.run("truncate -s 65M log")
	p.run("echo other >log")
	p.undoTo(1)
	p.equal(p.read("log"), "small")
}

func TestUndoToKeepsAnIgnoredFileThatMovedTwice(t *testing.T) {
	p := newProject(t, ".gitignore", ".env\n")
	p.write(".env", "mine")
	top, err := p.openTop()
	p.must(err)
	defer top.close()
	if top.born(".env") == 0 {
		t.Skip("the file system keeps no birth times")
	}
	p.run("mv .env one; echo x >new")
	p.run("mv one two; mv new newer")
	p.equal(p.undoTo(1, "two").Delete, []string{"newer"})
}

func TestPlainUndoPassesOverCaches(t *testing.T) {
	p := newProject(t, "a", "a")
	p.write("mine", "uncommitted")
	p.run("rm -rf *")
	for range MaxHistory + 2 {
		p.run(pytest)
	}
	p.equal(len(p.undo().PassedOver), MaxHistory)
	p.equal(p.read("a")+p.read("mine"), "auncommitted")
	p.run(pytest)
	p.equal(p.undo().Redo, true)
	p.sh("test ! -e mine && test -e .pytest_cache/v/nodeids")
}

func TestWhatIsOnlyCaches(t *testing.T) {
	const venv = "mkdir -p .venv/bin; echo '*' >.venv/.gitignore; touch .venv/pyvenv.cfg .venv/bin/activate"
	for _, tt := range []struct {
		name, earlier, user, script string
		want                        bool
	}{
		{"new", "", "", pytest, true},
		{"rewritten", pytest, "", pytest, true},
		{"made beside real work", pytest + "; touch b", "", pytest, true},
		{"in a new folder", "", "", "mkdir -p src/x/y; cd src/x/y; " + pytest, true},
		{"virtual environment", venv, "", "mkdir .venv/lib; touch .venv/lib/setup.py", true},
		{"cleared and written again", pytest, "", "rm -r .pytest_cache/v; touch .pytest_cache/w", true},
		{"an upgraded package", venv + " .venv/bin/setup.py; mkdir .venv/p-1; touch .venv/p-1/f", "", "mv .venv/p-1 .venv/p-2; rm .venv/bin/setup.py", true},
		{"the user's file pruned", pytest, "echo mine >.pytest_cache/mine", "rm .pytest_cache/mine; " + pytest, false},
		{"another cache deleted", venv, "", "rm -r .venv; " + pytest, false},
		{"and an empty folder deleted", "mkdir empty", "", "rmdir empty; " + pytest, false},
		{"and an edit", "", "", pytest + "; echo x >src/a", false},
		{"and an empty folder", "", "", pytest + "; mkdir empty", false},
		{"and a nested repository", "", "", pytest + "; git init -q .pytest_cache/r", false},
		{"source moved in", "", "", pytest + "; mv notes .pytest_cache", false},
		{"the whole project", "", "", "echo '*' >.gitignore; touch b", false},
		{"tracked folder, at once", "", "", "echo '*' >src/.gitignore; echo x >src/a", false},
		{"tracked folder, later", "echo '*' >src/.gitignore", "", "echo x >src/a", false},
		{"tracked folder made anew", "rm -r src", "", "mkdir src; echo '*' >src/.gitignore; echo x >src/a", false},
		{"untracked folder, later", "echo '*' >notes/.gitignore", "", "echo x >notes/n; touch notes/new", false},
		{"the box's earlier work", "mkdir w; echo 1 >w/f", "", "echo '*' >w/.gitignore", false},
		{"the user's file in a cache", pytest, "echo mine >.pytest_cache/mine", "echo x >.pytest_cache/mine", false},
		{"the user's edit in a cache", pytest, "echo mine >.pytest_cache/v/nodeids", pytest, false},
		{"a deletion in a cache", venv, "", "rm -r .venv/bin", false},
		{"no longer ignored", pytest, "", ": >.pytest_cache/.gitignore", false},
		{"partly ignored", "", "", `mkdir c; printf '*\n!f\n' >c/.gitignore; touch c/f`, false},
		{"editor settings", "", "", "mkdir .vscode; echo '*' >.vscode/.gitignore; touch .vscode/x", false},
		{"a file that tools run", pytest, "", "touch .pytest_cache/conftest.py", false},
	} {
		t.Run(tt.name, func(t *testing.T) {
			p := newProject(t, "src/a", "a")
			p.write("notes/n", "untracked")
			p.run(tt.earlier)
			p.sh(tt.user)
			earlier := len(p.history())
			p.run(tt.script)
			if got := p.history()[earlier].CachesOnly; got != tt.want {
				t.Errorf("CachesOnly = %v", got)
			}
		})
	}
}

func TestCachesAreTakenBackIfThereIsNothingElse(t *testing.T) {
	p := newProject(t)
	p.run(pytest)
	p.undo()
	p.equal(len(p.tree()), 0)
}

func TestOldestRunsAreDropped(t *testing.T) {
	p := newProject(t)
	for i := range MaxHistory + 3 {
		p.during(func() { p.write("f", fmt.Sprint(i+1)) })
	}
	for range MaxHistory + 2 { // these push out no run
		p.undo()
	}
	runs := p.history()
	p.equal([]int{runs[0].Number, len(runs), len(p.names(stepsDir))}, []int{4, 2 * MaxHistory, 2 * MaxHistory})
	p.undoTo(4)
	p.equal(p.read("f"), "3")
}

func TestLargeContentsAreDroppedFirst(t *testing.T) {
	p := newProject(t, "a", "a")
	var notices []string
	p.historySize, p.Notice = 3<<20, func(text string) { notices = append(notices, text) }
	p.write("source", "precious")
	p.run("rm source")
	for i := range 5 {
		p.during(func() { p.write("data", strings.Repeat(fmt.Sprint(i), 2<<20)) })
	}
	if len(notices) != 2 || !strings.HasSuffix(notices[0], ": 3") || !strings.Contains(notices[0], " 2 MiB of old") {
		t.Errorf("got %q", notices)
	}
	p.equal(p.objects(), 4) // the source, the file now, and its last two versions
	p.equal([]bool{p.history()[0].Trimmed, p.history()[2].Trimmed}, []bool{false, true})
	u, err := p.Plan(t.Context(), Request{To: 3})
	p.must(err)
	p.equal(u.Skipped, []Skip{{"data", "its recorded contents were dropped to save space"}})
	p.undoTo(1)
	p.equal(p.read("source"), "precious")
}

func TestUndoStoresWhatItReplaces(t *testing.T) {
	p := newProject(t)
	p.git("init", "-q")
	p.write("a", "user")
	p.run("printf box >a; git add a; git commit -qm box")
	p.sh("rm -rf .git; git init -q")
	p.head = ""
	p.undo()
	p.undo()
	p.equal(p.read("a"), "box")
}

// The first release kept its single step in the journal, whose format is unchanged.
func TestStepOfTheFirstRelease(t *testing.T) {
	for _, killed := range []bool{false, true} {
		p := newProject(t)
		p.write("a", "1", "b", "1")
		before := p.tree()
		p.run("rm a b")
		j, _, err := p.readPast()
		p.must(err)
		j.Last, err = p.readStep(1)
		p.must(errors.Join(err, p.writeJournal(j), os.Remove(p.path(historyFile)), os.RemoveAll(p.path(stepsDir))))
		if killed {
			p.must(record.SaveFile(p.path(undoingFile), j.Last.name()))
			p.sh("printf 1 >a")
		}
		p.run(pytest)
		p.sh("rm -r .pytest_cache")
		p.equal(numbers(p.history()), "[1 2]")
		p.undo()
		p.equal(p.tree(), before)
		p.undo()
		p.equal(len(p.tree()), 0)
	}
}

func TestDeepFilesAreTakenBack(t *testing.T) {
	p := newProject(t)
	p.during(func() { p.write(strings.Repeat("d/", 300)+"f", "x") })
	p.undo()
	p.equal(len(p.tree()), 0)
}

func TestUndoNamesWhatItLeaves(t *testing.T) {
	deep := strings.Repeat("d/", maxDepth+1)
	for name, tt := range map[string]struct{ before, script, skipped string }{
		"too deep":                 {"", "mkdir -p " + deep + "; touch " + deep + "f", deep},
		"too deep, edited":         {"mkdir -p " + deep, "touch new " + deep + "f", deep},
		"too deep, deleted":        {"mkdir -p " + deep + "e", "rm -r d", deep},
		"only ignored files":       {"", "mkdir n; touch n/x.log", "n/"},
		"repository made":          {"mkdir sub", "git init -q sub", "sub/.git/"},
		"repository deleted":       {"git init -q sub; touch sub/f", "rm -rf *", "sub/.git/"},
		"only its .git deleted":    {"git init -q sub", "rm -rf sub/.git", "sub/.git/"},
		"named pipe deleted":       {"mkfifo pipe", "rm pipe", "pipe"},
		"large file deleted":       {"truncate -s 65M big", "rm big", "big"},
		"folder with ignored file": {"touch f", "rm f; mkdir f; touch f/x.log", "f"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, ".gitignore", "*.log\n")
			p.sh(tt.before)
			p.run(tt.script)
			u := p.undo(tt.skipped)
			for _, path := range u.Delete {
				if _, err := os.Lstat(p.Files + "/" + path); err == nil {
					t.Errorf("%.40s is said to be deleted", path)
				}
			}
		})
	}
}

func TestFolderThatFillsAfterThePlan(t *testing.T) {
	p := newProject(t)
	p.run("mkdir empty")
	u, err := p.PlanUndo(t.Context())
	p.must(err)
	p.write("empty/mine", "x")
	skips, err := p.Apply(t.Context(), u)
	p.must(err)
	p.equal(skips, []Skip{{"empty/", folderNotEmpty}})
	p.equal(numbers(p.history()), "[1]")
}

func TestNetMove(t *testing.T) {
	for moves, want := range map[string]string{
		"ab - bc":   "{a c} <nil>",
		"ab ba":     "{ } <nil>",
		"ab ba! -":  "{a b} <nil>",
		"ab ba! ac": "{a c} <nil>",
		"ab xc cd":  "{x d} the branch was moved on the host before run 2",
	} {
		var runs []indexed
		for i, m := range strings.Fields(moves) {
			r := Run{Number: i + 1, Unfinished: len(m) == 3}
			if m != "-" {
				r.Move = Move{m[:1], m[1:2]}
			}
			runs = append(runs, indexed{Run: r})
		}
		if net, err := netMove(runs); fmt.Sprint(net, err) != want {
			t.Errorf("%s: got %v, %v", moves, net, err)
		}
	}
}
