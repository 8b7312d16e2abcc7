//go:build linux

package box

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"box/box/internal/disk"
	"box/box/internal/hosts"
	"box/box/internal/sources"
	"box/proxy"
)

// proxyPort is on the box's loopback, away from ports that servers like.
const proxyPort = 31280

// allowlist returns all that a box may reach.
func allowlist(rec *record, projectGrants, sourceURLs []string) proxy.Allowlist {
	allowed := slices.Clone(rec.Settings.Domains)
	if !rec.Settings.Exact {
		allowed = slices.Concat(allowed, rec.Grants, projectGrants)
	}
	if n := rec.Settings.Network; n == NetworkDev || n == NetworkOpen {
		allowed = slices.Concat(allowed, hosts.Dev(), slices.DeleteFunc(slices.Clone(sourceURLs), func(u string) bool { return strings.Contains(u, "*") }))
		if isOn(rec.Settings.GPU) {
			allowed = append(allowed, hosts.GPU()...)
		}
	}
	if isOn(rec.Settings.Data) {
		allowed = append(allowed, hosts.HubDownloads()...)
	}
	list := proxy.Allowlist{Open: rec.Settings.Network == NetworkOpen}
	for _, host := range allowed {
		if rule, err := proxy.ParseRule(host); err == nil && !slices.Contains(list.Rules, rule) {
			list.Rules = append(list.Rules, rule)
		}
	}
	for _, host := range rec.Settings.Deny {
		rule, err := proxy.ParseRule(host)
		if err != nil {
			return proxy.Allowlist{}
		}
		list.Deny = append(list.Deny, rule)
	}
	if rec.Settings.Upload != 0 {
		list.Upload = proxy.Quota{Bytes: int64(rec.Settings.Upload), Since: rec.Started}
	}
	return list
}

// writeAllowlist takes a nil run for a box that is stopped.
func (s state) writeAllowlist(rec *record, run *running, host sources.Sources) error {
	projects, err := s.loadProjects()
	if err != nil {
		return err
	}
	urls := slices.Clone(host.URLs)
	if run != nil {
		urls = append(urls, run.Image.Sources.URLs...)
		for _, w := range run.Image.Asks {
			if slices.Contains(projects.Consent[rec.Project].Granted, w) {
				urls = append(urls, w.hosts()...)
			}
		}
	}
	return writeJSON(s.file(allowlistFile), allowlist(rec, projects.Domains[rec.Project], urls), disk.Replace)
}

// addSources takes in what an image's tools say. Unless the image is trusted,
// its sources are the repository's word, and need consent.
func (m *maker) addSources(found sources.Sources, trusted bool) {
	known := &m.img.Sources
	known.Tools, known.Npmrc = union(known.Tools, found.Tools), slices.Concat(without(known.Npmrc, found.Npmrc), found.Npmrc)
	if trusted {
		known.URLs = union(known.URLs, found.URLs)
		return
	}
	m.img.untrusted = true
	m.img.Asks = slices.Concat(m.img.Asks, without(m.plan.sourceWishes(without(found.URLs, known.URLs)), m.img.Asks))
}

// sourceWishes asks for those of an image's package sources that the box may not reach anyway.
func (p *plan) sourceWishes(urls []string) (wishes []Wish) {
	if p.settings.Network == NetworkLocked {
		return nil
	}
	list := allowlist(&record{Settings: p.settings}, nil, p.sources.URLs)
	for _, u := range urls {
		if rule, err := proxy.ParseRule(u); err == nil && !strings.Contains(u, "*") && !list.Covers(rule.String()) {
			wishes = append(wishes, Wish{"domains", rule.String()})
		}
	}
	return wishes
}

// publish writes the files that running containers read afresh each time.
func (s state) publish(ctx context.Context, rec *record, run *running, host sources.Sources) error {
	projects, err := s.loadProjects()
	if err != nil {
		return err
	}
	var image sources.Sources
	if run != nil {
		image = run.Image.Sources
	}
	// Any host that the user listed may be a code host.
	var gitHosts []string
	for _, rule := range allowlist(&record{Grants: slices.Concat(rec.Grants, rec.Settings.Domains)}, projects.Domains[rec.Project], nil).Rules {
		if rule.Name() == rule.String() {
			gitHosts = append(gitHosts, rule.Name())
		}
	}
	// This file takes the place of the image's, which is where the prefix was.
	npmrc := slices.Concat([]string{"prefix=${HOME}/.local"}, image.Npmrc, host.Npmrc)
	etc := s.file(etcFolder)
	return errors.Join(
		s.writeAllowlist(rec, run, host),
		disk.Replace(filepath.Join(etc, gitConfigFile), s.repo(rec).UserConfig(ctx, gitHosts)),
		disk.Replace(filepath.Join(etc, npmrcFile), []byte(strings.Join(npmrc, "\n"))),
	)
}

// packageSources asks the host's tools, unless none of their settings has changed.
func (h *host) packageSources(ctx context.Context, r Reporter) (found sources.Sources) {
	key, files := sources.Inputs(h.home, filepath.Dir(h.configDir))
	for _, file := range files {
		if version := disk.Version(file); version != "" {
			key = append(key, file+version)
		}
	}
	cache := filepath.Join(h.cacheDir, "sources", "host-"+digest(append(key, sources.Revision))+".json")
	if readJSON(cache, &found) == nil {
		return found
	}
	_ = r.during("asking the package tools for their sources", func(func(string)) error {
		found = sources.Discover(ctx, sources.System{LookPath: h.lookPath, Env: h.environ()})
		return nil
	})
	if !found.Incomplete {
		writeCache(cache, found)
	}
	return found
}
