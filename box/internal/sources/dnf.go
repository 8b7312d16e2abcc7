package sources

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// Globs, relative to /, for the files of yum, dnf 4 and dnf 5. Among variables and overrides, the
// later file wins.
var (
	dnfConfigs   = []string{"etc/dnf/dnf.conf", "etc/yum.conf"}
	dnfRepos     = []string{"etc/yum.repos.d/*.repo", "etc/yum/repos.d/*.repo", "etc/distro.repos.d/*.repo", "usr/share/dnf5/repos.d/*.repo"}
	dnfOverrides = []string{"usr/share/dnf5/repos.override.d/*.repo", "etc/dnf/repos.override.d/*.repo"}
	dnfVariables = []string{"usr/share/dnf5/vars.d/*", "etc/yum/vars/*", "etc/dnf/vars/*"}
)

// suggestedURL is the key of a baseurl that is commented out.
const suggestedURL = "#baseurl"

// A section is one section of an INI file.
type section struct {
	name     string
	settings map[string]string
}

// readDnf reads dnf's repositories from its files. dnf 4 prints a repository's URLs only after
// downloading from it, and microdnf never does.
//
// The mirrors on a mirror list can't be known offline. So readDnf adds the list's own host, and the
// baseurl that distributions leave commented out beside it. box's package step uses that baseurl
// instead of the list.
func readDnf(root fs.FS) (s Sources) {
	variables := map[string]string{}
	for _, file := range glob(root, dnfVariables) {
		value, _, _ := strings.Cut(read(root, file), "\n")
		variables[path.Base(file)] = strings.TrimSpace(value)
	}
	overrides := readSections(root, dnfOverrides)
	for _, repo := range dnfRepositories(root) {
		for _, override := range overrides {
			if ok, _ := path.Match(override.name, repo.name); ok {
				maps.Copy(repo.settings, override.settings)
			}
		}
		if slices.Contains([]string{"0", "no", "false", "off"}, strings.ToLower(repo.settings["enabled"])) {
			continue
		}
		keys := []string{"baseurl", "metalink", "mirrorlist", "gpgkey"}
		if repo.settings["metalink"]+repo.settings["mirrorlist"] != "" {
			keys = append(keys, suggestedURL)
		}
		for _, key := range keys {
			for _, url := range items(repo.settings[key]) {
				// Skip the placeholder in Fedora's comment. The dev preset has the real host.
				if !strings.Contains(url, "://download.example/") {
					s.addHost(expand(url, variables))
				}
			}
		}
	}
	return s
}

func dnfRepositories(root fs.FS) (repos []section) {
	patterns := dnfRepos
	for _, found := range readSections(root, dnfConfigs) {
		if found.name != "main" {
			repos = append(repos, found)
		} else if dirs := items(found.settings["reposdir"]); len(dirs) > 0 {
			patterns = nil
			for _, dir := range dirs {
				patterns = append(patterns, path.Join(".", dir, "*.repo"))
			}
		}
	}
	return append(repos, readSections(root, patterns)...)
}

func items(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func readSections(root fs.FS, patterns []string) (sections []section) {
	setting := regexp.MustCompile(`^(?:(#)\s*(baseurl)|(\w+))\s*=\s*(.*)`)
	for _, file := range glob(root, patterns) {
		settings, key := map[string]string{}, ""
		for line := range strings.Lines(read(root, file)) {
			text := strings.TrimSpace(line)
			if match := setting.FindStringSubmatch(text); match != nil {
				key = match[1] + match[2] + match[3]
				settings[key] = match[4]
			} else if name, ok := strings.CutPrefix(text, "["); ok {
				name, _, _ = strings.Cut(name, "]")
				settings, key = map[string]string{}, ""
				sections = append(sections, section{name, settings})
			} else if text != "" && line[0] != text[0] && text[0] != '#' && text[0] != ';' {
				settings[key] += " " + text // an indented line continues a value
			}
		}
	}
	return sections
}
