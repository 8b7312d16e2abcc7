//go:build linux

package agent

import (
	"context"
	"regexp"
	"strconv"
	"strings"
)

// piNode is shell that fails if the Node on PATH is older than pi's package asks for.
const piNode = `node -e 'const [major, minor] = process.versions.node.split(".")
if (major * 100 + +minor < 2219) { console.log("pi needs Node 22.19 or later, and the image has " + process.version); process.exit(1) }'`

// adaptPi keeps an old pi working, and keeps a current one off a Node that can start it but not run it.
func adaptPi(ctx context.Context, s *Session, version string) error {
	if !hasProjectTrust(version) {
		s.row.IsolateArgs, s.row.RepoArgs = []string{"--no-extensions"}, nil
		s.row.repoFile = ".pi/settings.json" // it can put a command before each of pi's
		return nil
	}
	if !strings.HasSuffix(s.program[0], ".js") { // it doesn't use the image's Node, or the bundle has checked that
		return nil
	}
	_, err := s.shell(ctx, piNode, "")
	return err
}

// hasProjectTrust reports whether this pi has --approve and --no-approve, which came with 0.79.
// An unknown version counts as new: an old pi refuses those flags, so nothing applies by mistake.
func hasProjectTrust(version string) bool {
	match := regexp.MustCompile(`(?m)^0\.(\d+)\.`).FindStringSubmatch(version)
	if match == nil {
		return true
	}
	minor, _ := strconv.Atoi(match[1])
	return minor >= 79
}
