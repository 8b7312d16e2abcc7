//go:build linux

package worktree

import "testing"

func TestCommitAllKeepsWhatIsOnlyStaged(t *testing.T) {
	const kept = `for ref in $(git for-each-ref --format='%(refname)' refs/box/b/staged); do git show $ref:one; done`
	for script, want := range map[string]string{
		"echo staged >one; git add one; echo later >one": "staged",
		"echo staged >one; git add one; rm one":          "staged",
		"echo staged >one; git add one; echo later >two": "",
		"git rm -q one; echo later >one":                 "",
	} {
		t.Run(script, func(t *testing.T) {
			f := newWorktree(t, "repo")
			f.run(script)
			must(t, f.CommitAll(t.Context(), "all"))
			equal(t, f.host("subjects box/b"), "all two one")
			f.discard()
			equal(t, f.host(kept), want)
		})
	}
}
