//go:build linux

package box

import (
	"debug/elf"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"box/box/internal/disk"
	"box/box/internal/engine"
)

// A binary is the running program, in a form that starts in any image.
type binary struct {
	path string
	// A program linked against libc brings its loader and libraries along.
	loader    string
	libraries []engine.Mount
}

var errNoInit = problem("make box.Init() the first call in main, or in TestMain", "the program has not called box.Init")

func findSelf() (binary, error) {
	if !initialized {
		return binary{}, errNoInit
	}
	program, err := os.Executable()
	if err != nil {
		return binary{}, err
	}
	// Containers mount it by its path, and another version there need not understand this one.
	if disk.Identity(program) != disk.Identity("/proc/self/exe") {
		return binary{}, problem("start it again; boxes and their work stay as they are", "%s was replaced or removed while it ran", program)
	}
	file, err := elf.Open(program)
	if err != nil {
		return binary{}, err
	}
	defer file.Close()
	self := binary{path: program}
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			name, err := io.ReadAll(segment.Open())
			if err != nil {
				return binary{}, err
			}
			self.loader = strings.TrimRight(string(name), "\x00")
			self.libraries, err = loadedLibraries()
			return self, err
		}
	}
	return self, nil
}

// loadedLibraries asks the process and not the loader's search path.
func loadedLibraries() ([]engine.Mount, error) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return nil, err
	}
	var paths []string
	for line := range strings.Lines(string(maps)) {
		if i := strings.IndexByte(line, '/'); i >= 0 && strings.Contains(line, ".so") {
			paths = append(paths, strings.TrimSpace(line[i:]))
		}
	}
	slices.Sort(paths)
	var mounts []engine.Mount
	for _, library := range slices.Compact(paths) {
		file, err := elf.Open(library)
		if err != nil {
			continue
		}
		if names, _ := file.DynString(elf.DT_SONAME); len(names) > 0 {
			mounts = append(mounts, engine.Mount{Source: library, Target: path.Join(libDir, names[0])})
		}
		_ = file.Close()
	}
	return mounts, nil
}

// as returns a spec that runs the binary in an image.
func (b binary) as(r role, image string) engine.Spec {
	spec := engine.Spec{
		Image:      image,
		Entrypoint: []string{binaryPath, string(r)},
		Env:        []string{"LD_PRELOAD=", "LD_AUDIT="}, // whatever the image says
		Mounts:     []engine.Mount{{Source: b.path, Target: binaryPath}},
	}
	if b.loader != "" {
		spec.Entrypoint = slices.Concat([]string{loaderPath, "--library-path", libDir}, spec.Entrypoint)
		spec.Mounts = slices.Concat(spec.Mounts, []engine.Mount{{Source: b.loader, Target: loaderPath}}, b.libraries)
	}
	return spec
}
