//go:build linux

package box

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"box/box/internal/engine"
	"box/box/internal/sidecar"
	"box/devcontainer"
	"box/proxy"
)

// A liveRoute is a route that is checked, and whose secret is there.
type liveRoute struct {
	Route
	parsed proxy.Route
	source secretSource
	// first is the secret as it was at the start.
	first string
}

// routes returns all that r turns on.
func (h *host) routes(r *request) ([]Route, error) {
	routes := slices.Clone(r.Routes)
	if isOn(r.settings.Data) {
		route, err := h.hubRoute(r)
		if err != nil {
			return nil, err
		}
		routes = append(routes, route)
	}
	for _, name := range union(r.UseRoutes) {
		i := slices.IndexFunc(r.user.routes, func(route Route) bool { return route.Name == name })
		if i < 0 {
			hint := `define it under "routes" in ` + h.configFile()
			for _, route := range r.user.routes {
				hint += ", or use " + route.Name
			}
			return nil, problem(hint, "no route named %q", name)
		}
		routes = append(routes, r.user.routes[i])
	}
	return routes, nil
}

// planRoutes reads each secret once, so that a missing one stops the start.
func (h *host) planRoutes(ctx context.Context, r *request, mounts []engine.Mount) ([]liveRoute, error) {
	routes, err := h.routes(r)
	if err != nil {
		return nil, err
	}
	live := make([]liveRoute, len(routes))
	for i, route := range routes {
		l := &live[i]
		l.Route = route
		if l.parsed, err = route.parse(); err != nil {
			return nil, err
		}
		if err := route.checkClash(routes[:i], r.settings); err != nil {
			return nil, err
		}
		if l.source, err = h.secretSource(route.Secret, r, mounts); err == nil {
			l.first, err = l.source.current(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("the route %s has no secret: %w", route.Name, err)
		}
		if err := l.checkEnv(r.Env); err != nil {
			return nil, err
		}
		for _, name := range route.variables() {
			if environment(r.Env).index(name) >= 0 {
				return nil, problem("leave out --env "+name, "the route %s sets %s in the box", route.Name, name)
			}
		}
	}
	return live, nil
}

func (r Route) variables() []string {
	if r.URLEnv == "" {
		return []string{r.SecretEnv}
	}
	return []string{r.SecretEnv, r.URLEnv}
}

// routeProvides reports whether o is a variable of the host's that a route
// stands in for. The usual advice, to pass it with --env, would be refused.
func (p *plan) routeProvides(o devcontainer.Omitted) bool {
	name := strings.TrimSuffix(strings.TrimPrefix(o.Field, "${localEnv:"), "}")
	return name != o.Field && slices.ContainsFunc(p.routes, func(l liveRoute) bool { return slices.Contains(l.variables(), name) })
}

func (r Route) checkClash(others []Route, s Settings) error {
	for _, other := range others {
		if other.Name == r.Name {
			return problem("rename the one in your config file, or leave it out", "two routes are named %s", r.Name)
		}
		for _, name := range r.variables() {
			if slices.Contains(other.variables(), name) {
				return problem("use one of them, or give them different variables", "the routes %s and %s both set %s", other.Name, r.Name, name)
			}
		}
	}
	if allowlist(&record{Settings: s}, nil, nil).Denies(r.URL) {
		return problem("leave out the route, or the --deny that covers it", "the route %s leads to %s, which is denied", r.Name, r.URL)
	}
	return nil
}

// checkEnv refuses variables that would take the secret into the box after all.
func (l liveRoute) checkEnv(env []string) error {
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if len(l.first) >= proxy.MinSecretLength && strings.Contains(value, l.first) || name == l.Secret.Env && value == l.first {
			hint := fmt.Sprintf("leave out --env %s: the box gets a placeholder in %s", name, l.SecretEnv)
			return problem(hint, "%s would put the secret of the route %s in the box", name, l.Name)
		}
	}
	return nil
}

// offerRoutes serves routes until b is closed, and tells b's commands of them.
func (b *Box) offerRoutes(routes []liveRoute, own []string) error {
	env := environment(slices.Clone(b.env))
	for _, l := range routes {
		offer := sidecar.Route{Route: l.parsed, Placeholder: proxy.NewPlaceholder(), Current: l.watched(b.reporter), Rejected: l.source.forget}
		if services := loopbackServices(l.URL); len(services) > 0 {
			offer.Loopback = &services[0]
		}
		stop, err := sidecar.OfferRoute(b.state.file(socketsFolder), offer)
		if err != nil {
			return err
		}
		b.offers = append(b.offers, stop)
		env.add(l.env...)
		env.set(l.Placeholder+offer.Placeholder, l.SecretEnv)
		if l.URLEnv != "" {
			env.set(l.baseURL(), l.URLEnv)
		}
	}
	env.add(own...)
	b.env, b.routes = env, routes
	return nil
}

// watched tells the user when the secret goes missing. The box is not told why.
func (l liveRoute) watched(r Reporter) func(context.Context) (string, error) {
	var failing atomic.Bool
	return func(ctx context.Context) (string, error) {
		secret, err := l.source.current(ctx)
		if told := failing.Swap(err != nil); err != nil && !told && ctx.Err() == nil {
			r.notice(fmt.Sprintf("the route %s has lost its secret: %v", l.Name, err))
		}
		return secret, err
	}
}
