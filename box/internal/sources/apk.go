package sources

import (
	"io/fs"
	"os"
	"strings"
)

// apkFiles are globs, relative to /, for the files that list apk's repositories.
var apkFiles = []string{"etc/apk/repositories", "etc/apk/repositories.d/*.list", "lib/apk/repositories.d/*.list"}

// readApk reads apk's repositories from its files, since no apk command prints them.
func readApk(root fs.FS) (s Sources) {
	variables := map[string]string{}
	for _, file := range glob(root, apkFiles) {
		for line := range strings.Lines(read(root, file)) {
			fields := strings.Fields(line)
			if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
				continue
			}
			// apk 3 has "set NAME=VALUE", and lines of "[TYPE] [@TAG] URL [COMPONENT...]".
			if fields[0] == "set" {
				name, value, _ := strings.Cut(fields[len(fields)-1], "=")
				variables[name] = expand(value, variables)
				continue
			}
			for _, field := range fields {
				if s.addHost(expand(field, variables)) {
					break
				}
			}
		}
	}
	return s
}

// expand substitutes variables, and leaves an unknown one as $NAME.
func expand(text string, variables map[string]string) string {
	return os.Expand(text, func(name string) string {
		if value, ok := variables[name]; ok {
			return value
		}
		return "$" + name
	})
}

// addHost adds the host of a URL that may still contain variables, and reports whether it could. A
// variable in the path, such as $releasever, doesn't matter. One in the host makes the URL
// unusable.
func (s *Sources) addHost(raw string) bool {
	scheme, rest, _ := strings.Cut(raw, "://")
	host, _, _ := strings.Cut(rest, "/")
	return !strings.Contains(host[strings.LastIndex(host, "@")+1:], "$") && s.add(scheme+"://"+host) != ""
}

func glob(root fs.FS, patterns []string) (files []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(root, pattern)
		files = append(files, matches...)
	}
	return files
}

// read returns a file's text. Like a tool that fails, a missing or unreadable file gives "".
func read(root fs.FS, file string) string {
	text, _ := fs.ReadFile(root, file)
	return string(text)
}
