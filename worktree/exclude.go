//go:build linux

package worktree

import "strings"

const (
	excludeFile = "info/exclude"
	// These lines enclose box's own patterns in it.
	excludeBegin = "\n# begin: hidden by box\n"
	excludeEnd   = "# end: hidden by box\n"
)

// A pattern can't spell a line break.
var ignoreEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`, " ", `\ `, "\n", "?", "\r", "?")

// excludeAll makes git ignore paths, in place of those of the last call.
func excludeAll(box folder, paths []string) error {
	old, err := box.read(excludeFile, maxText)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(string(old), excludeBegin)
	_, after, _ := strings.Cut(rest, excludeEnd)
	if after != "" && !strings.HasSuffix(before, "\n") {
		before += "\n"
	}
	text := before + after
	if len(paths) > 0 {
		text += excludeBegin
		for _, path := range paths {
			text += "/" + ignoreEscaper.Replace(path) + "\n"
		}
		text += excludeEnd
	}
	if text == string(old) {
		return nil
	}
	return box.write(excludeFile, []byte(text))
}
