//go:build linux

package checkpoint

import "testing"

func TestUsersCheckoutIsNotTheRuns(t *testing.T) {
	p := newProject(t, "changed", "1\n", "gone/file", "1\n", "edited", "1\n", "script", "1\n", "private", "1\n")
	p.sh("git switch -qc topic; echo 2 >changed; rm -r gone; mkdir new; touch new/file; chmod +x script; git add -A; git commit -qm topic; git switch -q -; touch untracked")
	p.during(func() {
		left := p.head
		p.sh("touch junk; echo box >edited; rm untracked; chmod 600 private; git switch -q topic")
		p.sync()
		p.must(p.Split(t.Context(), "", left))
	})
	u := p.undo()
	p.equal(u.Restore, []string{"edited", "private", "untracked"})
	p.equal(u.Delete, []string{"junk"})
	p.equal(p.git("status", "--porcelain"), "?? untracked\n")
}
