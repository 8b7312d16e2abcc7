//go:build linux

package box

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/gpu"
)

const gpuNotice = "this box has the GPU, so its boundary is weaker: its code talks straight to the GPU's kernel driver"

// passGPU returns what to ask of the engine, or why it can't pass the GPU on.
func (h *host) passGPU(ctx context.Context, p *plan, e engine.Engine) (engine.GPU, error) {
	if !isOn(p.settings.GPU) {
		return engine.GPU{}, nil
	}
	if e.Info().Name == engine.Bubblewrap {
		// A sandbox has the user's groups and the host's libraries, so the nodes are enough.
		return engine.GPU{Devices: p.gpu.Paths()}, nil
	}
	facts, ok := e.(engine.GPUFacts)
	if !ok {
		return engine.GPU{}, fmt.Errorf("%s can't pass a GPU", e.Info().Name)
	}
	return h.gpuMachine().Pass(ctx, p.gpu, facts)
}

func (h *host) gpuMachine() gpu.Machine {
	groups, _ := os.Getgroups() // never fails on Linux
	return gpu.Machine{
		Root: os.DirFS("/"), User: userName(), UID: os.Getuid(), Groups: append(groups, os.Getgid()),
		MayOpen:  func(path string) bool { return unix.Access(path, unix.R_OK|unix.W_OK) == nil },
		Resolve:  h.resolveShared,
		LookPath: h.lookPath,
	}
}

// resolveShared returns where a system folder leads, or "" if that is to
// something of the user's or of a box's, or to a folder that holds such.
func (h *host) resolveShared(folder string) string {
	resolved := disk.Resolve(folder)
	for _, private := range append(h.ownDirs(), h.home) {
		if disk.Within(private, resolved) || private != "/" && disk.Within(resolved, private) {
			return ""
		}
	}
	if !h.trusts(resolved) {
		return ""
	}
	return resolved
}
