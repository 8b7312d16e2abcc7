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

// Pulling one layer anonymously takes three requests. The libraries that do it
// bring Docker's configuration and credential helpers along, which must stay out.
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

// layerOf returns the digest of the archive that a manifest names.
func layerOf(data []byte) (string, error) {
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

// signIn gets the token that a registry gives to anyone, from where its challenge says.
func (c *client) signIn(ctx context.Context, challenge string) error {
	realm, err := url.Parse(parameter(challenge, "realm"))
	if err != nil || realm.Host == "" {
		return errors.New("the registry wants a token, and doesn't say where from")
	}
	query := realm.Query()
	if service := parameter(challenge, "service"); service != "" {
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
	_ = json.Unmarshal(data, &answer) // then there is no token
	if c.token = cmp.Or(answer.Token, answer.AccessToken); c.token == "" {
		return errors.New("the registry gave no token")
	}
	return nil
}

func parameter(challenge, name string) string {
	m := regexp.MustCompile(`(?i)[ ,]` + name + `=(?:"([^"]*)"|([^ ,]*))`).FindStringSubmatch(challenge)
	if m == nil {
		return ""
	}
	return m[1] + m[2]
}
