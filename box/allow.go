//go:build linux

package box

import (
	"context"
	"errors"
	"slices"

	"box/proxy"
)

// Scope is which boxes a grant is for.
type Scope int

// The scopes.
const (
	ThisBox      Scope = iota
	WholeProject       // every box of the project, also those made later
)

// Allow lets a box reach hosts, at once if it is running. It takes them as
// in [Settings.Domains], and returns them as they were stored. With [WholeProject],
// an empty name means the project of the current folder, which may have no box yet.
func Allow(ctx context.Context, name string, scope Scope, hosts ...string) ([]string, error) {
	rules, err := parseRules(hosts)
	if err != nil {
		return nil, err
	}
	if name != "" {
		if err := checkAllowable(name, rules); err != nil {
			return nil, err
		}
	}
	return rules, editGrants(ctx, name, scope, func(list []string) []string { return union(list, rules) })
}

// checkAllowable refuses a grant that would have no effect.
func checkAllowable(name string, rules []string) error {
	s, err := findState(name)
	if err != nil {
		return err
	}
	rec, err := s.load()
	if err != nil {
		return err
	}
	if rec.Settings.Exact {
		return problem("add the host to that file, or to the command with --allow", "%s reaches only what its settings file lists", name)
	}
	if i := slices.IndexFunc(rules, allowlist(rec, nil, nil).Denies); i >= 0 {
		return problem("box config --name "+name+" shows where that comes from", "%s is denied", rules[i])
	}
	return nil
}

// Disallow takes back what [Allow] or a box's own settings added. Connections
// that are open stay so. It fails if a host is still allowed from elsewhere.
func Disallow(ctx context.Context, name string, scope Scope, hosts ...string) ([]string, error) {
	rules, err := parseRules(hosts)
	if err != nil {
		return nil, err
	}
	removed := map[string]bool{}
	err = editGrants(ctx, name, scope, func(list []string) []string {
		return slices.DeleteFunc(slices.Clone(list), func(rule string) bool {
			removed[rule] = removed[rule] || slices.Contains(rules, rule)
			return removed[rule]
		})
	})
	if err != nil {
		return nil, err
	}
	var list proxy.Allowlist
	inForce := "box config lists the project's"
	if s, err := findState(name); err == nil {
		list, inForce = s.currentAllowlist(), "the rules in force are in "+s.file(allowlistFile)
	}
	for _, rule := range rules {
		if list.Covers(rule) {
			const hint = "it comes from the network preset, a wildcard, the config file, the devcontainer file, or the other of box allow and box allow --project"
			return nil, problem(hint, "%s can still reach %s", name, rule)
		} else if !removed[rule] {
			return nil, problem("check the spelling; "+inForce, "%s was not allowed", rule)
		}
	}
	return rules, nil
}

func editGrants(ctx context.Context, name string, scope Scope, edit func([]string) []string) error {
	if scope == WholeProject {
		return editProjectGrants(ctx, name, edit)
	}
	s, err := findState(name)
	if err != nil {
		return err
	}
	file, err := readConfigFile(s.configFile(), s.home)
	if err != nil {
		return err
	}
	return s.update(ctx, func(rec *record) {
		rec.Grants = edit(rec.Grants)
		// What --allow added can be taken back too.
		flags := slices.Clone(rec.Saved.Flags.Domains)
		kept := edit(flags)
		dropped := func(d string) bool { return slices.Contains(flags, d) && !slices.Contains(kept, d) }
		rec.Saved.Flags.Domains = slices.DeleteFunc(rec.Saved.Flags.Domains, dropped)
		rec.Settings.Domains = slices.DeleteFunc(rec.Settings.Domains, func(d string) bool { return dropped(d) && !slices.Contains(file.settings.Domains, d) })
	})
}

func editProjectGrants(ctx context.Context, name string, edit func([]string) []string) error {
	h, err := newHost()
	if err != nil {
		return err
	}
	project, err := h.projectOf(name)
	if err != nil {
		return err
	}
	if err := h.editProjectDomains(ctx, project, edit); err != nil {
		return err
	}
	for _, s := range h.statesOf(project) {
		if err := s.update(ctx, func(*record) {}); err != nil && !errors.Is(err, ErrNotFound) {
			return err
		}
	}
	return nil
}

// projectOf returns the project of the named box or, with no name, of the current folder.
func (h *host) projectOf(name string) (string, error) {
	if name == "" {
		project, err := h.currentProject("")
		if err != nil {
			return "", err
		}
		return project, h.checkProject(project)
	}
	s, err := findState(name)
	if err != nil {
		return "", err
	}
	rec, err := s.load()
	if err != nil {
		return "", err
	}
	return rec.Project, nil
}

// update changes a box's record and makes its proxy follow.
func (s state) update(ctx context.Context, change func(*record)) error {
	return s.locked(ctx, func(rec *record) error {
		change(rec)
		if err := s.save(rec); err != nil {
			return err
		}
		return s.publish(ctx, rec, s.running(), s.packageSources(ctx, Reporter{}))
	})
}
