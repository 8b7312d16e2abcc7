//go:build linux

package checkpoint

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

// roundTrip applies the patch of a run with real git apply, in both directions.
func (p *project) roundTrip(run func()) {
	p.t.Helper()
	before := p.tree()
	p.during(run)
	after, patch := p.tree(), p.patch("")
	p.undo()
	p.equal(p.tree(), before)
	p.output(patch, "sh", "-c", "umask 022; git apply")
	p.equal(p.tree(), after)
}

func TestPatchApplies(t *testing.T) {
	odd := []string{"with space", "trailing ", "tab\tx", "new\nline", `quo"te`, `back\slash`, "é", "\xff", "\x1b[2J", "-dash", "a b/c d", "\u202e"}
	p := newProject(t, "text", tenLines, "nonl", "a", "nl", "a\n", "bin", "\x00\x01", "tobin", "a\n", "gone", "x\n", "gonebin", "\x00",
		"empty", "", "emptied", "x\n", "filled", "", "mode", "x\n", "both", "x\n", "tolink", "x\n", "crlf", "a\r\nb\r\n", "todir", "x\n", "dir/f", "x\n")
	for _, name := range odd {
		p.write("old/"+name, "1\n", "gone "+name+"x", "")
	}
	p.sh("ln -s text link; ln -s text tofile; ln -s text gonelink; chmod -R go+rX .")
	p.commit()
	p.roundTrip(func() {
		for _, name := range odd {
			p.write("old/"+name, "2\n", "new/"+name, "++ x\n-- y\n", "void/"+name, "")
		}
		p.write("text", "0\n"+tenLines+"11", "nonl", "a\n", "nl", "a", "bin", strings.Repeat(p.head+"\x00", 500), "tobin", "\x00",
			"newbin", "\x00\xff", "emptied", "", "filled", "x", "both", "y\n", "crlf", "a\r\nc\r\n")
		p.sh(`rm -r gone* empty tolink tofile link todir dir; chmod +x mode both; ln -s nl link; ln -s nl tolink; ln -s /outside newlink
			echo x >tofile; mkdir todir; echo x >todir/f; echo x >dir; chmod -R go+rX .`)
	})
}

func TestAttributesHideNothing(t *testing.T) {
	p := newProject(t, "a", "1\n")
	p.run("echo '* -diff' >.gitattributes; echo 2 >a; git add -A; git commit -qm box")
	if patch := p.patch(""); !strings.Contains(patch, "\n-1\n+2\n") {
		t.Errorf("no lines in:\n%s", patch)
	}
}

func randomText(r *rand.Rand) string {
	var b strings.Builder
	for range r.IntN(30) {
		b.WriteString(strconv.Itoa(r.IntN(20)) + "\n")
	}
	return b.String() + []string{"", "a"}[r.IntN(2)]
}

func TestRandomEdits(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // repeatable
	p := newProject(t, "keep", "")
	fill := func() {
		for i := range 200 {
			p.write(strings.Repeat("f", i+1), randomText(r))
		}
	}
	fill()
	p.roundTrip(fill)
	for range 1000 {
		base, ours := randomText(r), randomText(r)
		if merged, ok := merge([]byte(base), []byte(ours), []byte(base)); !ok || string(merged) != ours {
			t.Fatalf("merging %q into %q gave %q", ours, base, merged)
		}
	}
}
