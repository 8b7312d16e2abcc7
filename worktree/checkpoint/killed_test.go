//go:build linux

package checkpoint

import (
	"context"
	"testing"
)

// killUndo leaves the records as if an undo had been killed before it changed any file.
func (p *project) killUndo(req Request) {
	p.t.Helper()
	u, err := p.Plan(p.t.Context(), req)
	p.must(err)
	s := p.Store
	u.Commits, s.Heads = true, killer{}
	defer func() { p.equal(recover(), "killed") }()
	_, _ = s.Apply(p.t.Context(), u)
}

type killer struct{}

func (killer) Head() string                                            { return "" }
func (killer) MoveBack(context.Context, Move, map[string]string) error { panic("killed") }

func TestKilledUndoOfSeveralRuns(t *testing.T) {
	for name, finish := range map[string]func(*project){
		"plain":             func(p *project) { p.undo() },
		"the same again":    func(p *project) { p.undoTo(1) },
		"after caches":      func(p *project) { p.run(pytest); p.undo(); p.sh("rm -r .pytest_cache") },
		"after another run": func(p *project) { p.run("echo 3 >>a; echo 3 >>b"); p.undoTo(1) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.write("a", "0", "b", "0")
			before := p.tree()
			p.run("echo 1 >a; echo 1 >b")
			p.run("echo 2 >a; echo 2 >b; echo 2 >c")
			p.killUndo(Request{To: 1})
			p.sh("printf 0 >a")
			finish(p)
			p.equal(p.tree(), before)
		})
	}
}

func TestKilledUndoIsFinished(t *testing.T) {
	for name, done := range map[string]string{
		"between a file and a folder": "rm -r a d",
		"before a rename":             "touch .box-undo-" + blobID(0, []byte("a")).hex(),
		"before it was recorded":      "rm -r a d; mkdir d; printf 1 >a; printf 1 >d/b",
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.sh("mkdir d; printf 1 >a; printf 1 >d/b")
			before := p.tree()
			p.run("rm -r a d; mkdir a; echo x >d")
			after := p.tree()
			p.killUndo(Request{})
			p.sh(done)
			u := p.undo()
			p.equal([]bool{u.Redo, u.Resumed}, []bool{false, true})
			p.equal(p.tree(), before)
			p.undo()
			p.equal(p.tree(), after)
		})
	}
}
