//go:build linux

package engine

import (
	"context"

	"github.com/docker/docker/api/types/build"
)

func (d *docker) Build(ctx context.Context, job BuildJob) error {
	if err := job.check(); err != nil {
		return err
	}
	options := build.ImageBuildOptions{
		Tags:        []string{job.Tag},
		Dockerfile:  job.Dockerfile,
		Version:     build.BuilderV1,
		NetworkMode: "host",
		NoCache:     job.NoCache,
		Remove:      true,
		ForceRemove: true,
		Labels:      pairs(job.Labels),
		BuildArgs:   map[string]*string{},
	}
	for name, value := range pairs(job.Args) {
		options.BuildArgs[name] = &value
	}
	if job.BuildKit {
		options.Version = build.BuilderBuildKit
	}
	if !job.Unconfined {
		h, err := d.findHolder(ctx, job.Network)
		if err != nil {
			return err
		}
		options.NetworkMode = "container:" + h.id
	}
	response, err := d.client.ImageBuild(ctx, job.Context, options)
	if err != nil {
		return plain(err)
	}
	return follow(response.Body, job.report)
}
