//go:build linux

package worktree

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"slices"
	"strings"
)

var codeHosts = []string{"github.com", "gitlab.com", "bitbucket.org", "codeberg.org"}

// sshHostKey is added to the user's settings once for the host of each SSH remote.
const sshHostKey = "box.sshhost"

// UserConfig returns the text of the box's system gitconfig. It has the user's
// identity, a few preferences, and rules that rewrite SSH remotes to HTTPS, which the
// proxy can carry. The rules cover the big code hosts, the project's remotes, and each
// entry of hosts that is a plain host name.
func (p Private) UserConfig(ctx context.Context, hosts []string) []byte {
	user := p.userSettings(ctx).Value
	var c config
	for _, key := range userKeys {
		value := user.get(key)
		switch key {
		case "user.name":
			value = cmp.Or(os.Getenv("GIT_AUTHOR_NAME"), value, os.Getenv("GIT_COMMITTER_NAME"))
		case "user.email":
			value = cmp.Or(os.Getenv("GIT_AUTHOR_EMAIL"), value, os.Getenv("GIT_COMMITTER_EMAIL"), os.Getenv("EMAIL"))
		}
		if value != "" {
			c = append(c, setting{key, value})
		}
	}
	hosts = slices.Concat(codeHosts, user.byKey()[sshHostKey], hosts)
	slices.Sort(hosts)
	for _, host := range slices.Compact(hosts) {
		if host != "" && strings.Trim(host, alphanumeric+".-") == "" {
			key := "url.https://" + host + "/.insteadOf"
			c = append(c, setting{key, "git@" + host + ":"}, setting{key, "ssh://git@" + host + "/"})
		}
	}
	return c.text()
}

func sshRemotes(repo config) config {
	var hosts config
	for _, s := range repo {
		if !slices.Contains(urlKeys, s.pattern()) {
			continue
		}
		if rest, ok := strings.CutPrefix(s.Value, "git@"); ok {
			host, _, _ := strings.Cut(rest, ":")
			hosts = append(hosts, setting{sshHostKey, host})
		} else if u, err := url.Parse(s.Value); err == nil && u.Scheme == "ssh" {
			hosts = append(hosts, setting{sshHostKey, u.Hostname()})
		}
	}
	return hosts
}
