package image

import (
	"strings"
	"testing"
)

func TestWhoPublishes(t *testing.T) {
	id := strings.Repeat("a", 64)
	for _, tt := range []struct {
		ref                 string
		wellKnown, official bool
	}{
		{"ubuntu:24.04", true, true},
		{"index.docker.io/library/node@sha256:" + id, true, true},
		{"someone/ubuntu", true, false},
		{"mcr.microsoft.com/devcontainers/go:1", true, true},
		{"mcr.microsoft.com/devcontainers-not/go", true, false},
		{"ghcr.io/library/ubuntu", true, false},
		{"ghcr.io:5000/a", false, false},
		{"ghcr.io.example.test/a", false, false},
		{"example.test/docker.io/library/a", false, false},
		{"localhost/a", false, false},
		{id, false, false},
		{"sha256:" + id, false, false},
	} {
		repository := Repository(tt.ref)
		if known, official := WellKnown(Registry(repository)), Official(repository); known != tt.wellKnown || official != tt.official {
			t.Errorf("%s: well known %v, official %v", tt.ref, known, official)
		}
	}
}
