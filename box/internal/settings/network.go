//go:build linux

package settings

import (
	"errors"
	"slices"

	"box/proxy"
	"box/worktree/hint"
)

// Network is a preset for the allowlist.
type Network string

// The presets.
const (
	NetworkLocked Network = "locked" // only what the user adds
	NetworkDev    Network = "dev"    // code hosts and package sources
	NetworkOpen   Network = "open"   // any public host
)

// networks goes from the narrowest to the widest.
var networks = []Network{NetworkLocked, NetworkDev, NetworkOpen}

func checkNetwork(n Network) error {
	if !slices.Contains(networks, n) {
		return hint.Errorf("choose locked, dev or open", "unknown network %q", n)
	}
	return nil
}

func networkWording(value string) string {
	if Network(value) == NetworkOpen {
		return "reach any public host"
	}
	return "reach code hosts and package sources"
}

// CleanHosts checks hosts as they are written in [Settings.Domains], and returns each in its one spelling.
func CleanHosts(names []string) (rules []string, err error) {
	rules = make([]string, len(names))
	for i, name := range names {
		if rules[i], err = cleanHost(name, base{}); err != nil {
			return nil, err
		}
	}
	return rules, nil
}

func cleanHost(name string, _ base) (string, error) {
	rule, err := proxy.ParseRule(name)
	switch {
	case errors.Is(err, proxy.ErrLocal):
		return "", hint.With(err, "a server inside the box is reachable there as localhost with no rule")
	case name == "*":
		return "", hint.With(err, "to allow every public host, use --network open")
	case err != nil:
		return "", hint.With(err, "write example.com, *.example.com, example.com:8443 or a URL")
	}
	return rule.String(), nil
}

// A HostQuestion is the twin of box.HostQuestion, which describes the fields.
type HostQuestion struct {
	Host string
	Task string
	Box  string
}

// A HostAnswer says whether a host may be reached, and for how long.
type HostAnswer int

// The answers. "Once" lasts until the box has started, or until box build ends.
const (
	RefuseOnce HostAnswer = iota
	AllowOnce
	AllowForBox
	AllowForProject
	RefuseAlways
)

// MayAskAboutHosts is false where the user has already said that the allowlist is complete.
func (r *Request) MayAskAboutHosts() bool {
	return !r.Settings.Exact && r.Settings.Network != NetworkLocked && (r.Trust == nil || *r.Trust)
}

// DeclinedHosts covers the hosts that the user has said no to, at a question or when the repository listed them.
func (c *Consent) DeclinedHosts() (declined proxy.Allowlist, err error) {
	known, err := c.Stored()
	for _, w := range known.Declined {
		for _, name := range HostsOf(w) {
			if rule, err := proxy.ParseRule(name); err == nil {
				declined.Rules = append(declined.Rules, rule)
			}
		}
	}
	return declined, err
}
