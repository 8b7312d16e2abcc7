//go:build linux

package box

import (
	"context"

	"box/box/internal/lifecycle"
)

// BuildOptions say how [Build] builds.
type BuildOptions struct {
	// Args are NAME=VALUE for the base image's Containerfile. With any, that image is built again.
	Args []string
	// Refresh pulls images and Features again, and runs every step again.
	Refresh bool
}

// Build gets the image that o leads to ready, so that a box starts at once and offline. It returns the image's name.
func Build(ctx context.Context, o Options, how BuildOptions) (name string, err error) {
	ctx, _ = o.Reporter.start(ctx)
	return lifecycle.Prebuild(ctx, o.convert(), how.Args, how.Refresh)
}
