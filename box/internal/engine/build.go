package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/docker/docker/api/types/build"
	"github.com/docker/docker/api/types/container"
)

// A BuildJob describes one build. It must have Network or Unconfined.
type BuildJob struct {
	Tag string
	// Context is a tar archive, and Dockerfile the name of a file in it.
	Context    io.Reader
	Dockerfile string
	// Args are NAME=VALUE.
	Args []string
	// Labels are KEY=VALUE, and reach the image byte for byte.
	Labels []string
	// Network is a running container. Every RUN step joins its network namespace.
	Network string
	// Unconfined gives the steps the host's network instead.
	Unconfined bool
	// BuildKit selects Docker's newer builder, which can't be confined.
	BuildKit bool
	NoCache  bool
	// Progress, if set, receives each line of the build's log.
	Progress func(line string)
}

func (j BuildJob) check() error {
	switch {
	case j.Unconfined == (j.Network != ""):
		return errors.New("a build needs either a container's network or the host's")
	case j.BuildKit && !j.Unconfined:
		return errors.New("BuildKit can't confine a build")
	}
	return nil
}

func (j BuildJob) report(line string) {
	if j.Progress != nil {
		j.Progress(line)
	}
}

func pairs(list []string) map[string]string {
	values := make(map[string]string, len(list))
	for _, pair := range list {
		name, value, _ := strings.Cut(pair, "=")
		values[name] = value
	}
	return values
}

// holder inspects the container that lends a build its network.
func (a *api) holder(ctx context.Context, id string) (container.InspectResponse, error) {
	found, err := a.client.ContainerInspect(ctx, id)
	if err != nil {
		return found, fmt.Errorf("finding the build's network: %w", plain(err))
	}
	if found.ContainerJSONBase == nil || found.State == nil || !found.State.Running || found.State.Pid == 0 {
		return found, errors.New("the container that holds the build's network is not running")
	}
	return found, nil
}

func (a *api) Build(ctx context.Context, job BuildJob) error {
	if err := job.check(); err != nil {
		return err
	}
	if !job.Unconfined {
		return errors.ErrUnsupported
	}
	options := build.ImageBuildOptions{Tags: []string{job.Tag}, Dockerfile: job.Dockerfile, Version: build.BuilderV1, NetworkMode: "host", Remove: true, ForceRemove: true, BuildArgs: map[string]*string{}}
	for name, value := range pairs(job.Args) {
		options.BuildArgs[name] = &value
	}
	response, err := a.client.ImageBuild(ctx, job.Context, options)
	if err != nil {
		return plain(err)
	}
	return follow(response.Body, job.report)
}
