//go:build linux

package box

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"box/devcontainer/jsonc"
	"box/proxy"
)

const publicHub = "https://huggingface.co"

// hubRoute is the route that Settings.Data turns on.
func (h *host) hubRoute(r *request) (Route, error) {
	url, err := hubURL(r.user.hub)
	return Route{
		Name: "huggingface", URL: url, Secret: h.hubToken(), hub: true,
		Refusal: "--data allows only reading repositories and buckets; do this outside the box",
		URLEnv:  "HF_ENDPOINT", SecretEnv: "HF_TOKEN", Placeholder: "hf_",
		// These requests would only be refused.
		env: []string{"HF_HUB_DISABLE_TELEMETRY=1", "HF_HUB_DISABLE_UPDATE_CHECK=1"},
	}, err
}

func hubURL(configured jsonc.Value) (string, error) {
	if url := os.Getenv("HF_ENDPOINT"); url != "" {
		if err := proxy.CheckRouteURL(url); err != nil {
			return "", problem("set it as in https://hub.example.com, or unset it", "invalid HF_ENDPOINT: %w", err)
		}
		return url, nil
	}
	if configured.IsZero() {
		return publicHub, nil
	}
	if err := proxy.CheckRouteURL(configured.Text()); err != nil {
		return "", configured.Wrap(problem(`write it as in "hub": "https://hub.example.com"`, `invalid "hub": %w`, err))
	}
	return configured.Text(), nil
}

// hubToken looks where hf does.
func (h *host) hubToken() Secret {
	for _, name := range []string{"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"} {
		if os.Getenv(name) != "" {
			return Secret{Env: name}
		}
	}
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache")
	home := cmp.Or(os.Getenv("HF_HOME"), cache+"/huggingface")
	file, _ := filepath.Abs(h.expandHome(os.ExpandEnv(cmp.Or(os.Getenv("HF_TOKEN_PATH"), home+"/token"))))
	return Secret{File: file, Read: func() (string, error) {
		if info, err := os.Stat(file); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
			return "", nil // not logged in, or not yet
		}
		return Secret{File: file}.readFile(file)
	}}
}

func (p *plan) hubNotices() []string {
	if slices.ContainsFunc(p.routes, func(l liveRoute) bool { return l.hub && l.first == "" }) {
		return []string{"with no Hugging Face token, only public data can be read; set HF_TOKEN, or run outside the box: hf auth login"}
	}
	return nil
}
