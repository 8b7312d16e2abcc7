// Package registry asks a container registry whether an image is public.
package registry

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"box/image"
)

const timeout = 15 * time.Second

// Serves reports whether a client with no login can pull one of an image's digests from the
// repository. Each digest has the form REPOSITORY@DIGEST, and those of other repositories are
// ignored. An error means that the registry gave no clear answer.
func Serves(ctx context.Context, repository string, digests []string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for _, text := range digests {
		if image.Repository(text) != repository {
			continue
		}
		_, sum, _ := strings.Cut(text, "@")
		ref, err := name.NewDigest(repository + "@" + sum)
		if err == nil {
			_, err = remote.Head(ref, remote.WithContext(ctx))
		}
		if !isRefusal(err) {
			return err == nil, err
		}
	}
	return false, nil
}

func isRefusal(err error) bool {
	answer, ok := errors.AsType[*transport.Error](err)
	return ok && slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, http.StatusNotFound}, answer.StatusCode)
}
