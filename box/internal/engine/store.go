//go:build linux

package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	cerrdefs "github.com/containerd/errdefs"
	"github.com/docker/docker/api/types"
	"github.com/docker/docker/api/types/container"
	"github.com/docker/docker/api/types/filters"
	"github.com/docker/docker/api/types/image"
)

// bareID writes an image's id as Podman does.
func bareID(id string) string { return strings.TrimPrefix(id, "sha256:") }

func (a *api) Images(ctx context.Context, label string) ([]StoredImage, error) {
	list, err := a.client.ImageList(ctx, image.ListOptions{Filters: filters.NewArgs(filters.Arg("label", label))})
	if err != nil {
		return nil, plain(err)
	}
	containers, err := a.client.ContainerList(ctx, container.ListOptions{All: true})
	if err != nil {
		return nil, plain(err)
	}
	used := map[string]bool{}
	for _, c := range containers {
		used[bareID(c.ImageID)] = true
	}
	images := make([]StoredImage, len(list))
	for i, found := range list {
		id := bareID(found.ID)
		tags := slices.DeleteFunc(found.RepoTags, func(tag string) bool { return tag == "<none>:<none>" })
		images[i] = StoredImage{ID: id, Parent: bareID(found.ParentID), Tags: tags, Size: found.Size, InUse: used[id]}
	}
	return images, nil
}

func (a *api) RemoveImage(ctx context.Context, ref string) error {
	if !strings.ContainsAny(ref, ":/") && len(ref) == 64 {
		ref = "sha256:" + ref // or Podman takes an id that is gone for a bad name
	}
	_, err := a.client.ImageRemove(ctx, ref, image.RemoveOptions{PruneChildren: true})
	switch {
	case cerrdefs.IsNotFound(err):
		return nil
	case cerrdefs.IsConflict(err):
		return fmt.Errorf("%w: %w", ErrImageInUse, plain(err))
	}
	return plain(err)
}

// ErrImageInBuild means that one of the containers of Podman's builder, which no
// list shows, uses an image. They outlast a cancelled build while their files are deleted.
var ErrImageInBuild = errors.New("a build's container uses the image")

// RemoveImage is for an image that no listed container uses.
func (p *podman) RemoveImage(ctx context.Context, ref string) error {
	err := p.api.RemoveImage(ctx, ref)
	if errors.Is(err, ErrImageInUse) && strings.Contains(err.Error(), "in use by a container") {
		return fmt.Errorf("%w: %w", ErrImageInBuild, err)
	}
	return err
}

func (a *api) DiskUsage(ctx context.Context) (int64, error) {
	usage, err := a.client.DiskUsage(ctx, types.DiskUsageOptions{Types: []types.DiskUsageObject{types.ImageObject}})
	if err != nil || usage.LayersSize > 0 {
		return usage.LayersSize, plain(err)
	}
	// Podman 4 leaves the total out.
	all, err := a.client.ImageList(ctx, image.ListOptions{All: true})
	return ownSizes(all), plain(err)
}

// ownSizes adds up what each image has beyond its parent.
func ownSizes(images []image.Summary) (total int64) {
	sizes := map[string]int64{}
	for _, img := range images {
		sizes[bareID(img.ID)] = img.Size
	}
	for _, img := range images {
		// A parent with a keep-id copy is the larger.
		total += max(img.Size-sizes[bareID(img.ParentID)], 0)
	}
	return total
}
