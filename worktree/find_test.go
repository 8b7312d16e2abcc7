//go:build linux

package worktree

import "testing"

func TestFind(t *testing.T) {
	f := newFixture(t, `git init -q; git init -q ..; mkdir -p a/b empty/.git empty/c linked/d ../plain/e; touch linked/.git`)
	for dir, want := range map[string]string{
		"/project":          "/project",
		"/project/a/b":      "/project",
		"/project/empty":    "/project/empty",
		"/project/empty/c":  "/project",
		"/project/linked/d": "/project/linked",
		"/plain/e":          "/plain/e",
		"":                  "",
	} {
		equal(t, Find(f.home+dir, f.home), f.home+want)
	}
}
