//go:build linux

package engine

import (
	"slices"
	"strconv"

	"github.com/docker/docker/api/types/container"
)

// A GPU is what a container gets of the machine's. The zero value is nothing.
type GPU struct {
	// Devices are device nodes, each shown at its own path.
	Devices []string `json:",omitzero"`
	// Groups are the host's groups that open the nodes. Rootless Podman can't
	// pick, so there the container keeps all the groups of Podman's service.
	Groups []int  `json:",omitzero"`
	NVIDIA NVIDIA `json:",omitzero"`
}

// NVIDIA says how a container gets that vendor's nodes and the libraries that
// match its kernel driver. At most one of CDI and Hook is set.
type NVIDIA struct {
	// CDI is a device's name in a CDI spec.
	CDI string `json:",omitzero"`
	// Hook is Docker's device request from before CDI.
	Hook bool `json:",omitzero"`
	// Devices take the place of both in a container that has the host's /usr.
	Devices []string `json:",omitzero"`
}

// gpuShmSize is for a container with no memory limit. The engines' 64 MB is too
// little for a data loader's workers, and a tmpfs costs only what is put in it.
const gpuShmSize = 16 << 30

func (s Spec) shmSize() int64 {
	if s.Limits.Memory == 0 && len(s.GPU.Devices)+len(s.GPU.NVIDIA.Devices) > 0 {
		return gpuShmSize
	}
	return s.Limits.Memory
}

// gpu leaves NVIDIA's toolkit out where the host's /usr is mounted: the libraries
// are there already, and the toolkit's links and ldconfig could not write.
func (s Spec) gpu() GPU {
	if s.mounts("/usr") {
		return GPU{Devices: slices.Concat(s.GPU.Devices, s.GPU.NVIDIA.Devices), Groups: s.GPU.Groups}
	}
	return s.GPU
}

func (g GPU) groups() (ids []string) {
	for _, gid := range g.Groups {
		ids = append(ids, strconv.Itoa(gid))
	}
	return ids
}

type podmanDevice struct {
	Path string `json:"path"`
}

func (s *podmanSpec) addGPU(g GPU, info Info) {
	for _, path := range g.Devices {
		s.Devices = append(s.Devices, podmanDevice{path})
	}
	if g.NVIDIA.CDI != "" {
		s.Devices = append(s.Devices, podmanDevice{g.NVIDIA.CDI})
	}
	if !info.Rootless {
		s.Groups = g.groups()
	} else if len(g.Groups) > 0 {
		// The host's groups have no ids in the user's namespace, so they can only be inherited.
		s.Annotations = map[string]string{"run.oci.keep_original_groups": "1"}
	}
}

func addDockerGPU(host *container.HostConfig, g GPU) {
	for _, path := range g.Devices {
		host.Devices = append(host.Devices, container.DeviceMapping{PathOnHost: path, PathInContainer: path, CgroupPermissions: "rw"})
	}
	host.GroupAdd = g.groups()
	switch {
	case g.NVIDIA.CDI != "":
		host.DeviceRequests = []container.DeviceRequest{{Driver: "cdi", DeviceIDs: []string{g.NVIDIA.CDI}}}
	case g.NVIDIA.Hook:
		host.DeviceRequests = []container.DeviceRequest{{Count: -1, Capabilities: [][]string{{"gpu"}}}}
	}
}
