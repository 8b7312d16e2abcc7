package image

import (
	"slices"
	"strings"

	"github.com/distribution/reference"
)

// wellKnownRegistries are public. Pulling from one reveals nothing about the user to the project's
// author, and reaches nothing on the user's network.
var wellKnownRegistries = []string{
	"cgr.dev", "docker.io", "gcr.io", "ghcr.io", "mcr.microsoft.com", "nvcr.io", "public.ecr.aws", "quay.io",
	"registry.access.redhat.com", "registry.fedoraproject.org", "registry.gitlab.com", "registry.k8s.io",
}

// WellKnown reports whether a repository may name the registry without consent.
func WellKnown(registry string) bool { return slices.Contains(wellKnownRegistries, registry) }

// Repository returns ref's full name without tag or digest, or ref itself if it is an id.
func Repository(ref string) string {
	named, err := reference.ParseNormalizedNamed(ref)
	if err != nil || strings.HasPrefix(ref, "sha256:") {
		return ref
	}
	return named.Name()
}

// Registry returns the host part of a name from [Repository].
func Registry(repository string) string {
	host, _, _ := strings.Cut(repository, "/")
	return host
}

// Official reports whether Docker or the devcontainers project publishes the repository.
func Official(repository string) bool {
	return slices.ContainsFunc([]string{
		"docker.io/library/", "mcr.microsoft.com/devcontainers/", "mcr.microsoft.com/vscode/devcontainers/",
	}, func(prefix string) bool { return strings.HasPrefix(repository, prefix) })
}
