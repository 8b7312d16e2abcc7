package feature

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

const layerType = "application/vnd.devcontainers.layer.v1+tar"

var errNotManifest = errors.New("the host's answer is not a registry's manifest")

// A repository fetches a Feature from a registry with go-containerregistry, without a login. The
// library's requests go through box's client, so the guard and the limits apply to them. The library's
// errors quote the server, so none of them is passed on.
type repository struct {
	name   name.Repository
	client client
	// session adds the token to requests. It is nil before the first one.
	session http.RoundTripper
	// failure is the error of the last request, and challenge its WWW-Authenticate header.
	failure   error
	challenge string
}

func newRepository(at ref, c client) *repository {
	host, _ := name.NewRegistry(c.guard.origin.Host) // parseRef has checked it
	return &repository{name: host.Repo(strings.TrimPrefix(at.name, at.host+"/")), client: c}
}

// manifest downloads the manifest of a tag or a digest. The caller checks the digest.
func (r *repository) manifest(ctx context.Context, version string) ([]byte, error) {
	return r.pull(ctx, func(options ...remote.Option) ([]byte, error) {
		found, err := remote.Get(r.name.Tag(version), options...)
		if err != nil {
			return nil, err
		}
		return found.Manifest, nil
	})
}

// blob downloads a layer. The caller checks the digest.
func (r *repository) blob(ctx context.Context, digest string) ([]byte, error) {
	return r.pull(ctx, func(options ...remote.Option) ([]byte, error) {
		layer, err := remote.Layer(r.name.Digest(digest), options...)
		if err != nil {
			return nil, err
		}
		content, err := layer.Compressed()
		if err != nil {
			return nil, err
		}
		defer content.Close()
		data, _ := io.ReadAll(content) // it is in memory already, so only the digest can be wrong
		return data, nil
	})
}

// pull calls fetch. If the registry answers with a challenge, pull gets a token and calls fetch again.
func (r *repository) pull(ctx context.Context, fetch func(...remote.Option) ([]byte, error)) (data []byte, err error) {
	for range 2 {
		if r.session == nil || r.challenge != "" {
			if err := r.newSession(ctx); err != nil {
				return nil, err
			}
		}
		if data, err = fetch(remote.WithContext(ctx), remote.WithTransport(r.session)); err == nil {
			return data, nil
		} else if r.challenge == "" {
			break
		}
	}
	return nil, cmp.Or(r.failure, ctx.Err(), errNotManifest)
}

// newSession gets an anonymous token, if the registry has asked for one.
func (r *repository) newSession(ctx context.Context) (err error) {
	via := libraryTransport{r, r.challenge}
	r.failure = nil
	r.session, err = transport.NewWithContext(ctx, r.name.Registry, authn.Anonymous, via, []string{r.name.Scope(transport.PullScope)})
	switch {
	case err == nil:
		return nil
	case strings.HasPrefix(err.Error(), "invalid realm"):
		return problem(copyHint, "the download from %s leads to a token server that is not HTTPS, or is a local or private address", r.client.host)
	}
	return cmp.Or(r.failure, errors.New("the registry gave no token"))
}

// A libraryTransport carries the requests of one session.
type libraryTransport struct {
	repository *repository
	challenge  string
}

func (t libraryTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	r := t.repository
	// The library learns the scheme and the challenge by asking for /v2/. But some registries challenge
	// only per repository, so box answers that request itself, with the challenge that it last got.
	if req.URL.Path == "/v2/" {
		return &http.Response{
			StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": {t.challenge}},
			Body: http.NoBody, Request: &http.Request{URL: r.client.guard.origin},
		}, nil
	}
	var data []byte
	if data, r.challenge, r.failure = r.client.do(req); r.failure != nil {
		return nil, r.failure
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(data)), ContentLength: int64(len(data)), Request: req}, nil
}

// layerDigest returns the digest of the Feature's archive in a manifest.
func layerDigest(data []byte) (string, error) {
	manifest, err := v1.ParseManifest(bytes.NewReader(data))
	if err != nil {
		return "", errNotManifest
	}
	for _, layer := range manifest.Layers {
		switch {
		case !strings.HasPrefix(string(layer.MediaType), layerType):
		case layer.Size > maxSize:
			return "", errTooLarge
		case layer.Digest.Algorithm != "sha256":
			return "", errors.New("its manifest has no SHA-256 digest for the archive")
		default:
			return layer.Digest.String(), nil
		}
	}
	return "", problem(`an image goes in "image", not in "features"`, "it is in the registry, but is not a Feature")
}
