//go:build linux

package box

import (
	"context"
	"time"

	"box/proxy"
	"box/worktree/lock"
)

// keep stores an answer that outlasts the command.
func (a hostAsker) keep(ctx context.Context, host string, answer HostAnswer) error {
	h, project := a.plan.consent.host, a.plan.project
	switch {
	case answer == AllowForBox && a.grant != nil:
		return a.grant(ctx, host)
	case answer == AllowForProject:
		if err := h.editProjectDomains(ctx, project, func(list []string) []string { return union(list, []string{host}) }); err != nil {
			return err
		}
		return h.republish(ctx, project)
	case answer == RefuseAlways:
		return h.editProjects(ctx, func(p projects) { p.Consent[project] = p.Consent[project].with([]Wish{{"domains", host}}, false) })
	}
	return nil
}

// declinedHosts covers the hosts that the user has said no to, at a question or when the repository listed them.
func (c *consent) declinedHosts() (list proxy.Allowlist, err error) {
	projects, err := c.host.loadProjects()
	for _, w := range projects.Consent[c.request.project].Declined {
		if w.Key != "domains" && w.Key != "feature-hosts" {
			continue
		}
		for _, host := range w.hosts() {
			if rule, err := proxy.ParseRule(host); err == nil {
				list.Rules = append(list.Rules, rule)
			}
		}
	}
	return list, err
}

// republish makes the project's running boxes follow its grants. It passes over one that
// stays locked: that one is starting, reads the grants then, and may be waiting for our build.
func (h *host) republish(ctx context.Context, project string) error {
	for _, s := range h.statesOf(project) {
		if s.running() == nil {
			continue
		}
		held, err := lock.Try(ctx, lock.Box, s.file(""), 2*time.Second)
		if err != nil {
			continue
		}
		rec, err := s.load()
		if err == nil {
			err = s.publish(ctx, rec, s.running(), s.packageSources(ctx, Reporter{}))
		}
		_ = held.Close()
		if err != nil {
			return err
		}
	}
	return nil
}
