//go:build linux

package egress

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"box/box/internal/engine"
	"box/box/internal/environ"
	"box/box/internal/lists"
	"box/box/internal/paths"
	"box/box/internal/report"
	"box/box/internal/settings"
	"box/box/internal/sidecar"
	"box/box/internal/store"
	"box/proxy"
	"box/worktree/hint"
)

// Routes are the routes of one client. Each has been checked, and its secret was there at the start.
type Routes []*route

type route struct {
	config settings.Route
	// hub marks the route of --data. env holds its further variables for the box.
	hub bool
	env []string

	parsed proxy.Route
	source secretSource
	// first is the secret as it was at the start.
	first string
}

// RouteOptions say which routes a client wants.
type RouteOptions struct {
	// Given are whole routes, and Named are those in the user's config file.
	Given []settings.Route
	Named []string
	// Env and Mounts are the client's. No secret may reach the box through them.
	Env    []string
	Mounts []engine.Mount
}

// PlanRoutes checks the routes and reads each secret once, so that a missing one stops the start.
func PlanRoutes(ctx context.Context, r *settings.Request, o RouteOptions) (Routes, error) {
	routes, err := selectRoutes(r, o)
	if err != nil {
		return nil, err
	}
	for i, rt := range routes {
		name := rt.config.Name
		if rt.parsed, err = settings.ParseRoute(rt.config, rt.hub); err != nil {
			return nil, err
		}
		if err := rt.checkClash(routes[:i], r.Settings); err != nil {
			return nil, err
		}
		if rt.source, err = openSecret(rt.config.Secret, r, o.Mounts); err == nil {
			rt.first, err = rt.source.current(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("the route %s has no secret: %w", name, err)
		}
		if err := rt.checkEnv(o.Env); err != nil {
			return nil, err
		}
		for _, variable := range rt.variables() {
			if environ.List(o.Env).Has(variable) {
				return nil, hint.Errorf("leave out --env "+variable, "the route %s sets %s in the box", name, variable)
			}
		}
	}
	return routes, nil
}

func selectRoutes(r *settings.Request, o RouteOptions) (routes Routes, err error) {
	for _, config := range o.Given {
		routes = append(routes, &route{config: config})
	}
	if settings.IsOn(r.Settings.Data) {
		hub, err := hubRoute(r)
		if err != nil {
			return nil, err
		}
		routes = append(routes, hub)
	}
	defined := r.UserConfig.Routes
	for _, name := range lists.Union(o.Named) {
		i := slices.IndexFunc(defined, func(config settings.Route) bool { return config.Name == name })
		if i < 0 {
			next := `define it under "routes" in ` + r.Host.ConfigFile()
			for _, config := range defined {
				next += ", or use " + config.Name
			}
			return nil, hint.Errorf(next, "no route named %q", name)
		}
		routes = append(routes, &route{config: defined[i]})
	}
	return routes, nil
}

// variables returns the names that the route sets in the box.
func (rt *route) variables() []string {
	if rt.config.URLEnv == "" {
		return []string{rt.config.SecretEnv}
	}
	return []string{rt.config.SecretEnv, rt.config.URLEnv}
}

func (rt *route) checkClash(others Routes, s settings.Settings) error {
	name := rt.config.Name
	for _, other := range others {
		if other.config.Name == name {
			return hint.Errorf("rename the one in your config file, or leave it out", "two routes are named %s", name)
		}
		for _, variable := range rt.variables() {
			if slices.Contains(other.variables(), variable) {
				return hint.Errorf("use one of them, or give them different variables", "the routes %s and %s both set %s", other.config.Name, name, variable)
			}
		}
	}
	if Allowlist(s, nil, nil).Denies(rt.config.URL) {
		return hint.Errorf("leave out the route, or the --deny that covers it", "the route %s leads to %s, which is denied", name, rt.config.URL)
	}
	return nil
}

func (rt *route) checkEnv(env []string) error {
	for _, pair := range env {
		name, value, _ := strings.Cut(pair, "=")
		if len(rt.first) >= proxy.MinSecretLength && strings.Contains(value, rt.first) || name == rt.config.Secret.Env && value == rt.first {
			next := fmt.Sprintf("leave out --env %s: the box gets a placeholder in %s", name, rt.config.SecretEnv)
			return hint.Errorf(next, "%s would put the secret of the route %s in the box", name, rt.config.Name)
		}
	}
	return nil
}

// CheckEnv refuses variables that would take a route's secret into the box after all.
func (routes Routes) CheckEnv(env []string) error {
	for _, rt := range routes {
		if err := rt.checkEnv(env); err != nil {
			return err
		}
	}
	return nil
}

// Sets reports whether a route sets this variable in the box.
func (routes Routes) Sets(variable string) bool {
	return slices.ContainsFunc(routes, func(rt *route) bool { return slices.Contains(rt.variables(), variable) })
}

// Offer serves the routes to the box's proxy until offers is withdrawn. It returns the variables that lead commands to them.
func (routes Routes) Offer(b store.Box, offers *Offers, r report.Reporter) (env environ.List, err error) {
	for _, rt := range routes {
		offer := sidecar.Route{Route: rt.parsed, Placeholder: proxy.NewPlaceholder(), Current: rt.watchedSecret(r), Rejected: rt.source.forget}
		if services := loopbackServices(rt.config.URL); len(services) > 0 {
			offer.Loopback = &services[0]
		}
		if err := offers.Add(sidecar.OfferRoute(b.Sockets(), offer)); err != nil {
			return nil, err
		}
		env.Add(rt.env...)
		env.Set(rt.config.Placeholder+offer.Placeholder, rt.config.SecretEnv)
		if rt.config.URLEnv != "" {
			env.Set(fmt.Sprintf("http://127.0.0.1:%d/%s", paths.ProxyPort, rt.config.Name), rt.config.URLEnv)
		}
	}
	return env, nil
}

// watchedSecret reads the secret, and tells the user when it goes missing. The box is not told why.
func (rt *route) watchedSecret(r report.Reporter) func(context.Context) (string, error) {
	var failing atomic.Bool
	return func(ctx context.Context) (string, error) {
		secret, err := rt.source.current(ctx)
		if told := failing.Swap(err != nil); err != nil && !told && ctx.Err() == nil {
			r.Tellf("the route %s has lost its secret: %v", rt.config.Name, err)
		}
		return secret, err
	}
}
