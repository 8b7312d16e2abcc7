//go:build linux

package box

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"box/proxy"
)

// A Route lets commands use a service with a secret that stays outside the
// box. They get a base URL and a placeholder; the proxy adds the real value.
type Route struct {
	// Name is lower-case letters, digits and dashes.
	Name string `json:"-"`
	// URL is the service's base.
	URL string `json:"url"`
	// Header gets Prefix and then the secret. With neither, they are "Authorization" and "Bearer ".
	Header string `json:"header"`
	Prefix string `json:"prefix"`
	Secret Secret `json:"secret"`
	// Allow lists the requests to pass on, each methods and a path below URL, as
	// in "GET,HEAD /repos/**". In a path, * is one segment and ** is any number.
	Allow []string `json:"allow"`
	// Refusal is added to the message that any other request gets.
	Refusal string `json:"refusal"`
	// URLEnv and SecretEnv name the variables that hold, in the box, the base URL and the placeholder.
	URLEnv    string `json:"url_env"`
	SecretEnv string `json:"secret_env"`
	// Placeholder is how that starts, for clients that go by a key's shape.
	Placeholder string `json:"placeholder"`

	// hub allows, in place of Allow, the requests that read from a Hugging Face Hub.
	hub bool
	// env holds more variables for the box, as NAME=VALUE. Options.Env beats them.
	env []string
}

// baseURL is where commands in a box find the service.
func (r Route) baseURL() string { return fmt.Sprintf("http://127.0.0.1:%d/%s", proxyPort, r.Name) }

var (
	routeName    = regexp.MustCompile(`^[a-z0-9][a-z0-9-]*$`)
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// ownVariable is what a box can't work without.
	ownVariable = regexp.MustCompile(`^(PATH|HOME|PWD|(?i:(https?|all|no)_proxy))$`)
)

// A routeError is a fault in the field of a route that has this JSON key.
type routeError struct {
	key string
	error
}

func (e routeError) Unwrap() error { return e.error }

// parse checks r, and returns what the proxy needs but for the secret.
func (r Route) parse() (proxy.Route, error) {
	bad := func(key, format string, args ...any) (proxy.Route, error) {
		hint := fmt.Sprintf("write it as in %q: %s", key, routeKeys[key])
		return proxy.Route{}, routeError{key, problem(hint, "invalid %q for the route %s: %s", key, r.Name, fmt.Sprintf(format, args...))}
	}
	if !routeName.MatchString(r.Name) || len(r.Name) > 63 {
		return proxy.Route{}, problem("use lower-case letters, digits and dashes", "invalid route name %q", r.Name)
	}
	p := proxy.Route{Name: r.Name, URL: r.URL, Header: r.Header, Prefix: r.Prefix, Refusal: r.Refusal, Hub: r.hub}
	if p.Header == "" {
		if p.Header = "Authorization"; p.Prefix == "" {
			p.Prefix = "Bearer "
		}
	}
	framing := []string{"host", "connection", "content-length", "transfer-encoding", "upgrade", "accept-encoding", "proxy-authorization"}
	switch err := proxy.CheckRouteURL(r.URL); {
	case err != nil:
		return bad("url", "%v", err)
	case !httpguts.ValidHeaderFieldName(p.Header) || slices.Contains(framing, strings.ToLower(p.Header)):
		return bad("header", "it is not the name of a header that can carry a secret")
	case hasControl(r.Prefix):
		return bad("prefix", "it has a control character")
	case hasControl(r.Placeholder):
		return bad("placeholder", "it has a control character")
	case r.Secret.sources() > 1:
		return bad("secret", "it has more than one of env, file and command")
	case r.Secret.Env != "" && !variableName.MatchString(r.Secret.Env):
		return bad("secret", "env takes the name of a variable, not its value")
	case r.Secret.File != "" && !strings.HasPrefix(r.Secret.File, "/") && !strings.HasPrefix(r.Secret.File, "~/"):
		return bad("secret", "the file's path must start with / or ~/")
	case len(r.Allow) == 0 && !r.hub:
		return bad("allow", "it lists no requests")
	case !variableName.MatchString(r.SecretEnv) || ownVariable.MatchString(r.SecretEnv):
		return bad("secret_env", "it must name a free variable, for the placeholder")
	case r.URLEnv != "" && (!variableName.MatchString(r.URLEnv) || ownVariable.MatchString(r.URLEnv) || r.URLEnv == r.SecretEnv):
		return bad("url_env", "it must name a free variable, for the base URL")
	}
	for _, text := range r.Allow {
		permit, err := proxy.ParsePermit(text)
		if err != nil {
			return bad("allow", "%q: %v", text, err)
		}
		p.Allow = append(p.Allow, permit)
	}
	return p, nil
}
