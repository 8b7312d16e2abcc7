package feature

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const downloadTimeout = 5 * time.Minute

var errNotFound = problem("check its name and version", "it was not found")

// A client downloads the parts of one Feature.
type client struct {
	at    ref
	guard guard
	token string
}

func newClient(at ref, roots *x509.CertPool) *client {
	origin := &url.URL{Scheme: "https", Host: at.host}
	if at.kind == registry {
		origin = registryOrigin(at)
	}
	return &client{at: at, guard: guard{origin, roots}}
}

func (c *client) get(ctx context.Context, address string) ([]byte, error) {
	data, challenge, err := c.try(ctx, address)
	if c.at.kind == registry && strings.HasPrefix(strings.ToLower(challenge), "bearer ") {
		c.token = ""
		if err := c.fetchToken(ctx, challenge); err != nil {
			return nil, err
		}
		data, _, err = c.try(ctx, address)
	}
	return data, err
}

// try makes one request. On a 401 or 403, it returns the WWW-Authenticate header with the error.
func (c *client) try(ctx context.Context, address string) (data []byte, challenge string, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, "", err
	}
	req.Header.Set("User-Agent", "box")
	if c.at.kind == registry {
		req.Header.Set("Accept", manifestTypes)
	}
	resp, err := (&http.Client{Transport: c, Timeout: downloadTimeout}).Do(req)
	if err != nil {
		return nil, "", c.downloadError(ctx, err)
	}
	defer resp.Body.Close()
	// The body of an error response is untrusted text, so messages don't include it.
	switch resp.StatusCode {
	case http.StatusOK:
		if data, err = readUpTo(resp.Body, maxSize); err != nil {
			return nil, "", c.downloadError(ctx, err)
		}
		return data, "", nil
	case http.StatusNotFound:
		return nil, "", errNotFound
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, resp.Header.Get("WWW-Authenticate"), problem(
			"check its name; box downloads without a login, so copy a private Feature into the project and name it as ./FOLDER",
			"%s refuses it: it is private, or doesn't exist", c.at.host)
	}
	return nil, "", fmt.Errorf("%s answered %d %s", resp.Request.URL.Host, resp.StatusCode, strings.ToLower(http.StatusText(resp.StatusCode)))
}

// RoundTrip is called for each hop of a redirect. It sends the token only to the registry.
func (c *client) RoundTrip(req *http.Request) (*http.Response, error) {
	if c.token != "" && c.guard.isOrigin(req.URL) {
		req = req.Clone(req.Context())
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	return c.guard.send(req)
}

func (c *client) downloadError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	} else if known, ok := errors.AsType[hinted](err); ok {
		return known
	} else if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // a redirect's URL is long, and may be signed
	}
	return problem("check the network and HTTPS_PROXY; a Feature is downloaded once, and then works offline",
		"can't download from %s: %w", c.at.host, err)
}
