package agent

import (
	"context"
	"fmt"
)

// codexTrust answers the question that Codex asks of each new folder on a
// terminal, where the only way on is to let the repository's settings apply.
// That is harmless if there are none. If there are, it offers to open without them.
func codexTrust(ctx context.Context, s *Session) []string {
	const noSettings = `dir=$PWD; while [ "${#dir}" -ge "${#1}" ]; do [ ! -e "$dir/.codex" ] || exit 1; dir=${dir%/*}; done`
	level := "trusted"
	if _, err := s.shell(ctx, noSettings, "", s.project); err != nil && !s.job.RepoSettings {
		level = "untrusted"
	}
	return []string{"--config", fmt.Sprintf(`projects={"%s"={trust_level=%q}}`, quoted(s.project), level)}
}
