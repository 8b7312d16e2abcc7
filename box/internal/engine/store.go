package engine

import (
	"context"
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
	_, err := a.client.ImageRemove(ctx, ref, image.RemoveOptions{PruneChildren: true})
	switch {
	case cerrdefs.IsNotFound(err):
		return nil
	case cerrdefs.IsConflict(err):
		return fmt.Errorf("%w: %w", ErrImageInUse, plain(err))
	}
	return plain(err)
}

func (a *api) DiskUsage(ctx context.Context) (int64, error) {
	usage, err := a.client.DiskUsage(ctx, types.DiskUsageOptions{Types: []types.DiskUsageObject{types.ImageObject}})
	return usage.LayersSize, plain(err)
}
