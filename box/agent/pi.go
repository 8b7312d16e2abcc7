//go:build linux

package agent

import (
	"context"
	"regexp"
	"strconv"
	"strings"
)

// piNode is a shell command that fails if the Node on PATH is older than pi's package requires.
const piNode = `node -e 'const [major, minor] = process.versions.node.split(".")
if (major * 100 + +minor < 2219) { console.log("pi needs Node 22.19 or later, and the image has " + process.version); process.exit(1) }'`

// adaptPi switches to the flags that an old pi understands. For a current pi it checks Node's
// version, because an old Node can start pi but not run it.
func adaptPi(ctx context.Context, s *Session, version string) error {
	if !hasProjectTrust(version) {
		s.row.IsolateArgs, s.row.RepoArgs = []string{"--no-extensions"}, nil
		s.row.repoFile = ".pi/settings.json" // it can prefix every command that pi runs
		return nil
	}
	if !strings.HasSuffix(s.program[0], ".js") { // pi doesn't use the image's Node, or the bundle checked it
		return nil
	}
	_, err := s.shell(ctx, piNode, "")
	return err
}

// hasProjectTrust reports whether this pi has --approve and --no-approve, which came with 0.79. An
// unknown version counts as new. That is safe: an old pi rejects those flags, so the repository's
// settings can't apply by mistake.
func hasProjectTrust(version string) bool {
	match := regexp.MustCompile(`(?m)^0\.(\d+)\.`).FindStringSubmatch(version)
	if match == nil {
		return true
	}
	minor, _ := strconv.Atoi(match[1])
	return minor >= 79
}
