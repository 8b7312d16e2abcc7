package feature

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
)

// Box makes these few requests itself. go-containerregistry takes the token challenge only from /v2/,
// so it fails on a registry that challenges per repository. Its errors also quote the server's
// response, which is untrusted.
const (
	manifestTypes = "application/vnd.oci.image.manifest.v1+json, application/vnd.oci.image.index.v1+json"
	layerType     = "application/vnd.devcontainers.layer.v1+tar"
)

func repository(at ref) string { return strings.TrimPrefix(at.name, at.host+"/") }

func registryOrigin(at ref) *url.URL {
	origin := &url.URL{Scheme: "https", Host: at.host}
	if at.host == "docker.io" {
		origin.Host = "registry-1.docker.io"
	} else if isLoopback(origin.Hostname()) {
		origin.Scheme = "http"
	}
	return origin
}

func registryURL(at ref, part, version string) string {
	return fmt.Sprintf("%s/v2/%s/%s/%s", registryOrigin(at), repository(at), part, version)
}

// layerDigest returns the digest of the Feature's archive in a manifest.
func layerDigest(data []byte) (string, error) {
	var manifest struct {
		Layers []struct {
			MediaType, Digest string
			Size              int64
		}
	}
	if err := json.Unmarshal(data, &manifest); err != nil {
		return "", errors.New("the host's answer is not a registry's manifest")
	}
	for _, layer := range manifest.Layers {
		switch {
		case !strings.HasPrefix(layer.MediaType, layerType):
		case layer.Size > maxSize:
			return "", errTooLarge
		case !digestSyntax().MatchString(layer.Digest):
			return "", errors.New("its manifest has no SHA-256 digest for the archive")
		default:
			return layer.Digest, nil
		}
	}
	return "", problem(`an image goes in "image", not in "features"`, "it is in the registry, but is not a Feature")
}

// fetchToken gets an anonymous token from the URL in the registry's WWW-Authenticate challenge.
func (c *client) fetchToken(ctx context.Context, challenge string) error {
	realm, err := url.Parse(challengeParam(challenge, "realm"))
	if err != nil || realm.Host == "" {
		return errors.New("the registry wants a token, and doesn't say where from")
	}
	query := realm.Query()
	if service := challengeParam(challenge, "service"); service != "" {
		query.Set("service", service)
	}
	query.Set("scope", "repository:"+repository(c.at)+":pull")
	realm.RawQuery = query.Encode()
	data, _, err := c.try(ctx, realm.String())
	if err != nil {
		return err
	}
	var answer struct {
		Token       string `json:"token"`
		AccessToken string `json:"access_token"`
	}
	_ = json.Unmarshal(data, &answer) // invalid JSON is reported as a missing token below
	if c.token = cmp.Or(answer.Token, answer.AccessToken); c.token == "" {
		return errors.New("the registry gave no token")
	}
	return nil
}

func challengeParam(challenge, name string) string {
	m := regexp.MustCompile(`(?i)[ ,]` + name + `=(?:"([^"]*)"|([^ ,]*))`).FindStringSubmatch(challenge)
	if m == nil {
		return ""
	}
	return m[1] + m[2]
}
