//go:build linux

package engine

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/containers/podman/v5/pkg/bindings"
	"github.com/docker/docker/client"
	"golang.org/x/sys/unix"
)

// podmanDockerAPI is the version of Docker's API that every Podman since 4.0 serves.
const podmanDockerAPI = "1.40"

type podman struct {
	api
	conn    *bindings.Connection
	service *service
	machine machine
	// oneAtATime is for Podman 4, whose service can crash when two keep-id
	// containers are created at once: libsubid is not safe for threads.
	oneAtATime bool
}

func connectPodman(ctx context.Context, host Host) (ImageEngine, error) {
	m := inspectMachine(os.DirFS("/"), os.Getuid())
	svc, err := findService(ctx, host, m)
	if err != nil {
		return nil, err
	}
	var session context.Context
	var owner *unix.Ucred
	// Twice, because the service may be idling out just as it is reached.
	for range 2 {
		if owner, err = svc.owner(ctx); err != nil {
			return nil, err
		}
		if session, err = bindings.NewConnection(ctx, "unix://"+svc.socket); err == nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	version := bindings.ServiceVersion(session)
	conn, err := bindings.GetClient(session)
	if err != nil {
		return nil, err
	}
	conn.Client = &http.Client{Transport: dialFunc(svc.dial).transport()}
	c, err := newClient(svc.socket, svc.dial, client.WithVersion(podmanDockerAPI))
	if err != nil {
		return nil, err
	}
	info := Info{Name: Podman, Version: version.String(), Rootless: owner.Uid != 0, UID: os.Getuid(), GID: os.Getgid()}
	return &podman{api: api{client: c, info: info}, conn: conn, service: svc, machine: m, oneAtATime: info.Rootless && version.Major < 5}, nil
}

// Create uses Podman's own endpoint: its Docker one can't turn off the host's
// proxy variables and subscription secrets.
func (p *podman) Create(ctx context.Context, spec Spec) (string, error) {
	body, err := json.Marshal(podmanRequest(spec, p.info, p.machine))
	if err != nil {
		return "", err
	}
	if p.oneAtATime {
		lock, err := lockAmongClients("create")
		if err != nil {
			return "", err
		}
		defer lock.Close()
	}
	response, err := p.conn.DoRequest(ctx, bytes.NewReader(body), http.MethodPost, "/containers/create", nil, nil)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	var created struct {
		ID string `json:"Id"`
	}
	err = response.Process(&created)
	if err != nil && strings.Contains(err.Error(), "is already in use") {
		return "", fmt.Errorf("%w: %s", ErrNameTaken, spec.Name)
	}
	return created.ID, err
}

// Remove stops the container first, or Podman would give it ten seconds.
func (p *podman) Remove(ctx context.Context, id string) error {
	stopErr := p.Stop(ctx, id, 0)
	if err := p.api.Remove(ctx, id); err != nil {
		return errors.Join(err, stopErr)
	}
	return nil
}
