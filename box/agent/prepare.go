//go:build linux

package agent

import (
	"context"
	"fmt"
	"path"
	"strings"

	"box/box/internal/disk"
)

// prepareClaude imports the project's CLAUDE.md files, which Claude Code
// otherwise reads only along with the project's hooks.
func prepareClaude(ctx context.Context, s *Session) (args []string, err error) {
	var imports string
	dir := path.Clean(clip(s.values["PWD"], maxEvent)) // the box's word
	for ; disk.Within(dir, s.project) && !s.job.RepoSettings; dir = path.Dir(dir) {
		imports = fmt.Sprintf("@%s/CLAUDE.md\n@%[1]s/.claude/CLAUDE.md\n", strings.ReplaceAll(dir, " ", `\ `)) + imports
	}
	return nil, s.write(ctx, ".claude/rules/project.md", imports)
}

// prepareCodex says whether to trust the project. On a terminal Codex would ask,
// and go on only if the repository's settings may apply. That is harmless where
// there are none. Unattended it needs no answer, and "untrusted" would drop AGENTS.md too.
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
