//go:build linux

package collect

import (
	"strings"
	"testing"

	"box/worktree/internal/gitfile"
)

func TestCheckNewBranch(t *testing.T) {
	host := gitfile.Refs{"refs/heads/main": "1", "refs/heads/team/a": "1", "refs/tags/v1": "1", "refs/remotes/gone/topic": "1", "refs/notes/commits": "1"}
	config := gitfile.Config{{Key: "remote.origin.url", Value: "/up"}}
	for why, names := range map[string][]string{
		"":               {"feature", "fix/#12-a_b.c+d", "ada@home/x", "größe", "修正", "team/b", "v1.1", "123456", "decade", "origins", "gone/other", "tags", "ahead"},
		"too unusual":    {"$(id)", "`id`", "a;b", "a|b", "a&b", "a'b", `a"b`, "a>b", "a!b", "%n", "{a,b}", "a@{1}", "@", "-f", "+main", "#a", "a.", "a.lock", "a.lock/b", ".a", "a\u202eb", "a\x9bb", strings.Repeat("x", 201)},
		"git's own":      {"HEAD", "head", "FETCH_HEAD", "stash", "refs/heads/main", "heads/main", "tags/v2", "remotes/x/y"},
		"a commit's id":  {"deadbee", strings.Repeat("A1", 20)},
		"remote origin":  {"origin", "origin/main", "Origin/new"},
		"taken for refs": {"v1", "MAIN", "gone/topic", "notes/commits"},
		"in the way":     {"team", "main/a"},
	} {
		for _, name := range names {
			err := checkNewBranch("refs/heads/"+name, host, config)
			if (err == nil) != (why == "") || err != nil && !strings.Contains(err.Error(), why) {
				t.Errorf("%q: got %v, want %q", name, err, why)
			}
		}
	}
}
