//go:build linux

package agent

import (
	"context"
	"fmt"
	"path"
	"strings"

	"box/worktree/safefile"
)

// prepareClaude writes a rules file that imports the project's CLAUDE.md files. Otherwise Claude
// Code reads them only when the project's hooks are enabled too.
func prepareClaude(ctx context.Context, s *Session) (args []string, err error) {
	var imports string
	dir := path.Clean(clip(s.values["PWD"], maxEvent)) // untrusted: it comes from the box
	for ; safefile.Within(dir, s.project) && !s.job.RepoSettings; dir = path.Dir(dir) {
		imports = fmt.Sprintf("@%s/CLAUDE.md\n@%[1]s/.claude/CLAUDE.md\n", strings.ReplaceAll(dir, " ", `\ `)) + imports
	}
	return nil, s.write(ctx, ".claude/rules/project.md", imports)
}

// prepareCodex returns the arguments that tell Codex whether to trust the project. On a terminal,
// Codex would otherwise ask, and continue only if the repository's settings may apply. Trust is
// harmless if the repository has no such settings. An unattended Codex doesn't ask, so it gets no
// arguments: "untrusted" would make it ignore AGENTS.md too.
func prepareCodex(ctx context.Context, s *Session) (args []string, err error) {
	const noSettings = `dir=$PWD; while [ "${#dir}" -ge "${#1}" ]; do [ ! -e "$dir/.codex" ] || exit 1; dir=${dir%/*}; done`
	level := "trusted"
	if !s.job.RepoSettings {
		if s.job.Task != "" {
			return nil, nil
		}
		if _, err := s.shell(ctx, noSettings, "", s.project); err != nil {
			level = "untrusted"
		}
	}
	return []string{"--config", fmt.Sprintf(`projects={"%s"={trust_level=%q}}`, quoted(s.project), level)}, nil
}
