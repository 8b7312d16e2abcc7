//go:build linux

package checkpoint

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

func TestSurvey(t *testing.T) {
	const files = `mkdir -p .git out sub/.git; echo out >.gitignore; for f in a .git/HEAD out/b sub/.git/config; do echo 1 >$f; done`
	deep := "mkdir -p " + strings.Repeat("d/", maxDepth+1)
	for _, tt := range []struct{ name, script, want string }{
		{"reading", "cat a out/b", "[] false"},
		{"the project's own .git", "echo 22 >.git/HEAD", "[] false"},
		{"empty folders", "mkdir new; chmod 700 out", "[] false"},
		{"ignored files", "rm out/b; touch out/c", "[deleted out/b added out/c] false"},
		{"a nested repository", "echo 22 >sub/.git/config", "[modified sub/.git/config] false"},
		{"a write that keeps size and mtime", "echo 2 >x; touch -r a x; mv x a", "[modified a] false"},
		{"a file becomes a folder", "rm a; mkdir a; touch a/x", "[deleted a added a/x] false"},
		{"a folder becomes a link", "rm -r out; ln -s sub out", "[added out deleted out/b] false"},
		{"files that look like mount points", ": >a; : >new; chmod +t a new", "[modified a added new] false"},
		{"too deep", deep + "; rm a", "[deleted a] true"},
		{"the folder is gone", `rm -r "$PWD"`, "[] true"},
	} {
		dir := t.TempDir()
		sh := func(script string) {
			cmd := exec.Command("sh", "-ec", script)
			cmd.Dir = dir
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%s: %v: %s", tt.name, err, out)
			}
		}
		sh(files)
		survey := StartSurvey(dir)
		sh(tt.script)
		changes, incomplete := survey.Changes()
		var list []string
		for _, c := range changes {
			list = append(list, c.Status+" "+c.Path)
		}
		if got := fmt.Sprint(list, " ", incomplete); got != tt.want {
			t.Errorf("%s: got %s, want %s", tt.name, got, tt.want)
		}
	}
}
