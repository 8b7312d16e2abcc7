package guest

import "testing"

func TestLinkSkills(t *testing.T) {
	for _, tt := range []struct{ name, script, want string }{
		{"no skills", "rmdir image", ""},
		{"only a file", "put image/README", ""},
		{"new", "put image/a/SKILL.md", ".agents/ .agents/skills/ .agents/skills/a>image/a .claude/ .claude/skills/ .claude/skills/a>image/a"},
		{
			"the user's own", "put image/a/SKILL.md home/.claude/skills/a/x; mkdir -p home/.agents/skills; ln -s gone home/.agents/skills/a",
			".agents/ .agents/skills/ .agents/skills/a>gone .claude/ .claude/skills/ .claude/skills/a/ .claude/skills/a/x=home",
		},
		{
			"stale", `mkdir -p home/.claude/skills; ln -s "$PWD/image/a" "$PWD/image2/b" home/.claude/skills; ln -s "$PWD/image/a" home/.claude/skills/c; rmdir image`,
			".claude/ .claude/skills/ .claude/skills/b>image2/b .claude/skills/c>image/a",
		},
		{"a file in the way", "put image/a/SKILL.md home/.claude", ".agents/ .agents/skills/ .agents/skills/a>image/a .claude=home"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			h := newHomes(t, tt.script)
			for range 2 {
				linkSkills(h.image, h.to)
				h.want(tt.want)
			}
		})
	}
}
