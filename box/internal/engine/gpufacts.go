//go:build linux

package engine

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// GPUFacts is what decides whether an engine can pass a GPU on. Podman and Docker
// are one; it is apart from [Info] because the answers take time.
type GPUFacts interface {
	Info() Info
	// CDIDirs lists where the engine reads CDI specs, strongest last. It is
	// empty if the engine has no CDI.
	CDIDirs() []string
	// Inheritance says which groups a rootless container can keep.
	Inheritance(ctx context.Context) (Inheritance, error)
}

// Inheritance describes what starts a container. It is zero for Docker, whose
// containers keep no group.
type Inheritance struct {
	// Runtime is the OCI runtime's name, such as crun.
	Runtime string
	// Groups are those of the engine's service.
	Groups []int
	// OwnService is whether box started that service, which then ends once idle.
	OwnService bool
}

func (d *docker) CDIDirs() []string { return d.cdiDirs }

func (*docker) Inheritance(context.Context) (Inheritance, error) { return Inheritance{}, nil }

func (*podman) CDIDirs() []string { return []string{"/etc/cdi", "/var/run/cdi"} }

func (p *podman) Inheritance(ctx context.Context) (Inheritance, error) {
	response, err := p.conn.DoRequest(ctx, nil, http.MethodGet, "/info", nil, nil)
	if err != nil {
		return Inheritance{}, err
	}
	defer response.Body.Close()
	var info struct {
		Host struct{ OCIRuntime struct{ Path string } }
	}
	if err := response.Process(&info); err != nil {
		return Inheritance{}, err
	}
	// Under socket activation this is systemd's user manager, whose groups the service gets.
	owner, err := p.service.owner(ctx)
	if err != nil {
		return Inheritance{}, err
	}
	groups := groupsIn(read(os.DirFS("/proc"), fmt.Sprint(owner.Pid, "/status")))
	if groups == nil {
		groups, _ = os.Getgroups() // the service is in another PID namespace: the best guess
	}
	return Inheritance{
		Runtime:    filepath.Base(info.Host.OCIRuntime.Path),
		Groups:     append(groups, int(owner.Gid)),
		OwnService: p.service.command != nil,
	}, nil
}

// groupsIn reads a /proc/PID/status. It returns nil only if that has no list of groups.
func groupsIn(status string) []int {
	for line := range strings.Lines(status) {
		if list, ok := strings.CutPrefix(line, "Groups:"); ok {
			groups := []int{}
			for word := range strings.FieldsSeq(list) {
				if gid, err := strconv.Atoi(word); err == nil {
					groups = append(groups, gid)
				}
			}
			return groups
		}
	}
	return nil
}
