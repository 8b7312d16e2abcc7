//go:build linux

package box

import (
	"context"
	"slices"
	"strings"

	"box/box/internal/approval"
)

// consent settles the wishes that come up in one request.
type consent struct {
	host    *host
	request *request
	file    string

	granted, declined, unanswered []Wish
	reminded                      int
	// hosts holds the answers about single hosts, which last over all of the request's builds and lifecycle commands.
	hosts approval.Answers
}

func (c *consent) withheld() []Wish { return slices.Concat(c.declined, c.unanswered) }

func (c *consent) grants(w Wish) bool { return slices.Contains(c.granted, w) }

// settle finds the answer to each wish, with at most one question.
func (c *consent) settle(ctx context.Context, wishes []Wish) error {
	var fresh []Wish
	for _, w := range wishes {
		if !c.grants(w) && !slices.Contains(c.withheld(), w) && !slices.Contains(fresh, w) {
			fresh = append(fresh, w)
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	projects, err := c.host.loadProjects()
	if err != nil {
		return err
	}
	r := c.request
	known := projects.Consent[r.project]
	open := without(fresh, known.Granted, known.Declined)
	switch {
	case r.Trust != nil:
		if news := without(fresh, known.Granted); *r.Trust && len(news) > 0 && !c.host.readOnly {
			r.Reporter.notice("from now on " + c.file + " may " + sentence(news))
		}
		known, err = c.remember(ctx, known, fresh, *r.Trust)
	case r.Ask != nil && len(open) > 0:
		var yes bool
		if yes, err = r.Ask(ctx, c.file, open); err == nil {
			known, err = c.remember(ctx, known, open, yes)
		}
	}
	for _, w := range fresh {
		switch {
		case slices.Contains(known.Granted, w):
			c.granted = append(c.granted, w)
		case slices.Contains(known.Declined, w):
			c.declined = append(c.declined, w)
		default:
			c.unanswered = append(c.unanswered, w)
		}
	}
	return err
}

func (c *consent) remember(ctx context.Context, known answers, wishes []Wish, yes bool) (answers, error) {
	updated := known.with(wishes, yes)
	if c.host.readOnly || len(updated.Granted) == len(known.Granted) && len(updated.Declined) == len(known.Declined) {
		return updated, nil
	}
	project := c.request.project
	return updated, c.host.editProjects(ctx, func(p projects) { p.Consent[project] = p.Consent[project].with(wishes, yes) })
}

func (a answers) with(wishes []Wish, yes bool) answers {
	a = answers{without(a.Granted, wishes), without(a.Declined, wishes)}
	if yes {
		a.Granted = append(a.Granted, wishes...)
	} else {
		a.Declined = append(a.Declined, wishes...)
	}
	return a
}

// require is settle for wishes that a box can't start without.
func (c *consent) require(ctx context.Context, wishes ...Wish) error {
	if err := c.settle(ctx, wishes); err != nil {
		return err
	}
	if missing := without(wishes, c.granted); len(missing) > 0 {
		hint := "allow it with --trust, or go without the file with --config none"
		if more := without(c.withheld(), missing); len(more) > 0 {
			hint += "; --trust also lets it " + sentence(more)
		}
		return problem(hint, "%s needs your consent to %s", c.file, sentence(missing))
	}
	return nil
}

// notice says what the box goes without, or is empty.
func (c *consent) notice(wishes []Wish) []string {
	if len(wishes) == 0 {
		return nil
	}
	return []string{c.file + " asks to " + sentence(wishes) + "; the box goes without until you say yes with --trust"}
}

// remind names the wishes that nobody could be asked about, each once.
func (c *consent) remind() {
	for _, notice := range c.notice(c.unanswered[c.reminded:]) {
		c.request.Reporter.notice(notice)
	}
	c.reminded = len(c.unanswered)
}

func sentence(wishes []Wish) string {
	parts := make([]string, len(wishes))
	for i, w := range wishes {
		parts[i] = w.String()
	}
	return strings.Join(parts, ", ")
}

func without[T comparable](list []T, others ...[]T) []T {
	all := slices.Concat(others...)
	return slices.DeleteFunc(slices.Clone(list), func(v T) bool { return slices.Contains(all, v) })
}
