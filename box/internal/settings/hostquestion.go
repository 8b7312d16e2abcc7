//go:build linux

package settings

import "box/proxy"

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
