package feature

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"box/worktree/hint"
)

const downloadTimeout = 5 * time.Minute

var errNotFound = problem("check its name and version", "it was not found")

// A client makes the HTTP requests for one Feature, through a guard.
type client struct {
	host  string // as the user wrote it
	guard guard
}

func (c client) get(ctx context.Context, address string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	data, _, err := c.do(req)
	return data, err
}

// do sends a request, follows its redirects, and reads the answer, within the limits on time and size.
// On a 401 or 403, it returns the WWW-Authenticate header with the error.
func (c client) do(req *http.Request) (data []byte, challenge string, err error) {
	resp, err := (&http.Client{Transport: c.guard, Timeout: downloadTimeout}).Do(req) //nolint:gosec // The guard checks each address.
	if err != nil {
		return nil, "", c.downloadError(req.Context(), err)
	}
	defer resp.Body.Close()
	// The body of an error response is untrusted text, so messages don't include it.
	switch resp.StatusCode {
	case http.StatusOK:
		if data, err = readUpTo(resp.Body, maxSize); err != nil {
			return nil, "", c.downloadError(req.Context(), err)
		}
		return data, "", nil
	case http.StatusNotFound:
		return nil, "", errNotFound
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, resp.Header.Get("WWW-Authenticate"), problem(
			"check its name; box downloads without a login, so copy a private Feature into the project and name it as ./FOLDER",
			"%s refuses it: it is private, or doesn't exist", c.host)
	}
	return nil, "", fmt.Errorf("%s answered %d %s", resp.Request.URL.Host, resp.StatusCode, strings.ToLower(http.StatusText(resp.StatusCode)))
}

func (c client) downloadError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	} else if known, ok := errors.AsType[*hint.Error](err); ok {
		return known
	} else if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // a redirect's URL is long, and may be signed
	}
	return problem("check the network and HTTPS_PROXY; a Feature is downloaded once, and then works offline",
		"can't download from %s: %w", c.host, err)
}
