//go:build linux

package checkpoint

import "testing"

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
			u, err := p.PlanUndo(t.Context())
			p.must(err)
			p.must(writeFile(p.path(undoingFile), u.step.name()))
			p.sh(done)
			p.equal(p.undo().Redo, false)
			p.equal(p.tree(), before)
			p.undo()
			p.equal(p.tree(), after)
		})
	}
}
