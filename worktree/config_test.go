//go:build linux

package worktree

import (
	"os"
	"strings"
	"testing"

	"box/worktree/internal/gitfile"
)

func TestParseConfigAgreesWithGit(t *testing.T) {
	const text = "# comment\n[Core]\n\tBare\n a = b  c ; comment\n[remote \"A.b\\\"c\"] url = \" x#\" y\\\nz\\n\r\n[old.Style]\nk=\n"
	f := newFixture(t, "")
	must(t, os.WriteFile(f.Project+"/config", []byte(text), 0o600))
	c, err := gitfile.ParseConfig(text)
	must(t, err)
	must(t, os.WriteFile(f.Project+"/again", c.Text(), 0o600))
	equal(t, f.host("git config -lf again"), strings.Replace(f.host("git config -lf config"), "core.bare", "core.bare=true", 1))
}

func TestUserConfig(t *testing.T) {
	f := newFixture(t, `repo; git remote add origin git@git.example.com:a/b
		git config --global credential.helper secret
		git config --global "includeIf.gitdir:$PWD/.path" work`)
	ask := func(command string) string {
		must(t, os.WriteFile(f.home+"/system", f.UserConfig(t.Context(), []string{"extra.example", "*.example"}), 0o600))
		return f.host("export GIT_CONFIG_GLOBAL=~/system; " + command)
	}
	equal(t, ask("git config user.email; git config init.defaultBranch; ! grep -e secret -e '*' ~/system"), "ada@example.com\nmain")
	equal(t, ask("for u in origin ssh://git@github.com/a git@extra.example:a; do git ls-remote --get-url $u; done"),
		"https://git.example.com/a/b\nhttps://github.com/a\nhttps://extra.example/a")

	f.host(`git config --global alias.st 'status -s'; git config --global alias.odd '!f() { printf "%s\n" "a;b" \#c
		}; f'`)
	equal(t, ask("git config alias.st; git odd"), "status -s\na;b\n#c")

	f.host("git config -f ~/work user.email ada@work.example")
	t.Setenv("GIT_AUTHOR_NAME", "Lovelace")
	equal(t, ask("git config user.name; git config user.email"), "Lovelace\nada@work.example")

	f.Git = noGit
	f.host("git config --global user.email new@example.com")
	equal(t, ask("git config user.email"), "new@example.com")
}
