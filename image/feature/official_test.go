package feature

import (
	"context"
	"testing"

	"box/devcontainer"
)

func TestOfficial(t *testing.T) {
	for text, want := range map[string]string{
		"ghcr.io/devcontainers/features/node:1":                "node",
		"GHCR.io/devcontainers/features/Node":                  "node",
		"ghcr.io/devcontainers/features/go@" + digestOf(nil):   "go",
		"ghcr.io/devcontainers/features-extra/node:1":          "",
		"ghcr.io/other/features/node:1":                        "",
		"ghcr.io:8443/devcontainers/features/node:1":           "",
		"ghcr.io.example.com/devcontainers/features/node:1":    "",
		"example.com/ghcr.io/devcontainers/features/node:1":    "",
		"https://ghcr.io/devcontainers/features/node":          "",
		"./ghcr.io/devcontainers/features/node":                "",
		"ghcr.io/devcontainers/features/../../other/features/": "",
	} {
		if at, _ := parseRef(text); at.official() != want {
			t.Errorf("%s is the official Feature %q, want %q", text, at.official(), want)
		}
	}
}

// The context is cancelled, so whatever is not taken from the cache fails.
func TestCacheDoesNotMakeAFeatureOfficial(t *testing.T) {
	store, layer := newStore(t), packFeature(t, `{"id": "node"}`)
	manifest := manifestFor(layerType, layer)
	must(t, cache(store.Dir).putBlob(layer))
	must(t, cache(store.Dir).putBlob(manifest))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()

	digest := digestOf(manifest)
	requests := func(name string) []Request {
		return []Request{
			{Features: wanted(name + "@" + digest)},
			{Features: wanted(name + ":1"), Lock: []devcontainer.Locked{{Ref: name + ":1", Integrity: digest}}},
		}
	}
	check := func(name, want string) {
		t.Helper()
		for _, request := range requests(name) {
			_, err := store.Resolve(ctx, request)
			wantError(t, err, want)
		}
	}
	check("registry.test/other/node", "")
	check(officialPrefix+"node", "context canceled")

	at, _ := parseRef(officialPrefix + "node@" + digest)
	must(t, cache(store.Dir).putRef(at, digest))
	check(officialPrefix+"node", "")
}

func TestHasPlainOptions(t *testing.T) {
	f := resolve(t, Store{}, Request{Features: wanted("./tool"), Project: project(localFeature{"tool", `{"options": {
		"version": {"default": "os-provided", "proposals": ["nightly"]}, "withDocs": {"default": true},
		"profile": {"enum": ["small", "full"]}, "tools": {"default": "lint,format"}}}`})})[0]
	for option, want := range map[devcontainer.Option]bool{
		{Name: "version", Value: "os-provided"}: true,
		{Name: "version", Value: "nightly"}:     true,
		{Name: "version", Value: "3.12,3.9.1"}:  true,
		{Name: "version", Value: "latest"}:      true,
		{Name: "withDocs", Value: "false"}:      true,
		{Name: "profile", Value: "full"}:        true,
		{Name: "version", Value: "1'; id; '"}:   false,
		{Name: "version", Value: "1\nid"}:       false,
		{Name: "version", Value: "npm:other"}:   false,
		{Name: "tools", Value: "other"}:         false,
		{Name: "tools", Value: "full"}:          false,
		{Name: "BASH_ENV", Value: "1"}:          false,
	} {
		chosen, err := f.WithOptions([]devcontainer.Option{option})
		must(t, err)
		if got := chosen.HasPlainOptions(); got != want || chosen.Option(option.Name) != option.Value {
			t.Errorf("%q: plain = %v, value = %q", option, got, chosen.Option(option.Name))
		}
	}
}
