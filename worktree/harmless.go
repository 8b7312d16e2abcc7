//go:build linux

package worktree

import (
	"net/url"
	"slices"
	"strings"
)

// checkoutKeys decide how git compares the project's files with the index.
var checkoutKeys = []string{
	"core.autocrlf", "core.eol", "core.filemode", "core.symlinks", "core.ignorecase",
	"core.precomposeunicode", "core.sparsecheckout", "core.sparsecheckoutcone", "index.sparse",
}

var identityKeys = []string{"user.name", "user.email", "author.name", "author.email", "committer.name", "committer.email"}

// copiedKeys are the settings that a box gets from the host's config. None can run a
// program or hold a secret. A star matches any subsection.
var copiedKeys = slices.Concat(checkoutKeys, identityKeys, []string{
	"extensions.partialclone", "remote.*.fetch", "remote.*.tagopt", "remote.*.promisor", "remote.*.partialclonefilter",
	"branch.*.merge", "branch.*.rebase", "submodule.*.active", "submodule.active",
})

// urlKeys are copied without their credentials.
var urlKeys = []string{"remote.*.url", "remote.*.pushurl", "branch.*.remote", "branch.*.pushremote", "submodule.*.url"}

func (s setting) pattern() string {
	if section, subsection, name := s.split(); subsection != "" {
		return section + ".*." + name
	}
	return s.Key
}

// objectFormat names a repository's hash function.
type objectFormat string

const (
	formatSHA1   objectFormat = "sha1"
	formatSHA256 objectFormat = "sha256"
)

func (c config) format() objectFormat {
	if objectFormat(c.get("extensions.objectformat")) == formatSHA256 {
		return formatSHA256
	}
	return formatSHA1
}

func (f objectFormat) hashSize() int {
	if f == formatSHA256 {
		return 32
	}
	return 20
}

func baseConfig(format objectFormat) config {
	c := config{{"core.repositoryformatversion", "1"}, {"core.bare", "false"}}
	if format != formatSHA1 {
		c = append(c, setting{"extensions.objectformat", string(format)})
	}
	return c
}

// boxConfig generates a private directory's config from the host's.
func boxConfig(host config, submodule bool) config {
	c := append(baseConfig(host.format()),
		setting{"core.logallrefupdates", "true"},
		// Otherwise git gc in the box would delete its copy of any object that the
		// host also has, and the host may drop that object later.
		setting{"extensions.preciousobjects", "true"})
	for _, s := range host {
		switch pattern := s.pattern(); {
		case slices.Contains(copiedKeys, pattern), submodule && pattern == "core.worktree":
			c = append(c, s)
		case slices.Contains(urlKeys, pattern):
			if clean, ok := withoutCredentials(s.Value); ok {
				c = append(c, setting{s.Key, clean})
			}
		}
	}
	return c
}

// withoutCredentials removes passwords and tokens from a remote's URL. It reports
// false if it can't do so reliably.
func withoutCredentials(remote string) (string, bool) {
	if helper, _, found := strings.Cut(remote, "::"); found && !strings.ContainsAny(helper, "/[") {
		return "", false // a remote helper's address can be a whole command line
	}
	if !strings.Contains(remote, "://") {
		user, _, found := strings.Cut(remote, "@")
		return remote, !found || !strings.Contains(user, ":")
	}
	u, err := url.Parse(remote)
	if err != nil || u.Host != "" && u.User == nil && strings.Contains(remote, "@") {
		return "", false // an unescaped slash in a password hides it in the path
	}
	// Over HTTP the user name is often the token.
	if u.User != nil && strings.Contains(u.Scheme, "ssh") {
		u.User = url.User(u.User.Username())
	} else {
		u.User = nil
	}
	u.RawQuery, u.Fragment = "", ""
	return u.String(), true
}
