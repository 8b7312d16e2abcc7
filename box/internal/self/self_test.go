//go:build linux

package self

import (
	"errors"
	"fmt"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"box/box/internal/disk"
	"box/box/internal/engine"
	"box/box/internal/paths"
	"box/worktree/hint"
)

func TestFindNeedsInit(t *testing.T) {
	initialized = false
	if _, err := Find(); !strings.Contains(hint.Of(err), "box.Init()") {
		t.Errorf("before Init: %v", err)
	}
	MarkInitialized()
	b, err := Find()
	if err != nil || disk.Identity(b.Path) != disk.Identity("/proc/self/exe") || (b.Loader == "") != (len(b.Libraries) == 0) {
		t.Errorf("got %+v, %v", b, err)
	}
	if onHost, inBox := GitFilter(); onHost[0] != b.Path || !slices.Contains(inBox, paths.Binary) {
		t.Errorf("git's filter is %q on the host and %q in a box", onHost, inBox)
	}
}

func TestSpecNeedsNothingOfTheImage(t *testing.T) {
	static := Binary{Path: "/bin/box"}
	dynamic := Binary{Path: "/bin/box", Loader: "/lib/ld.so", Libraries: []engine.Mount{{Source: "/lib/libc.so.6", Target: paths.Libraries + "/libc.so.6"}}}
	for _, b := range []Binary{static, dynamic} {
		spec := b.Spec(Guest, "image")
		for _, word := range spec.Entrypoint {
			mounted := slices.ContainsFunc(spec.Mounts, func(m engine.Mount) bool { return strings.HasPrefix(m.Target, word) && !m.Writable })
			if path.IsAbs(word) && !mounted {
				t.Errorf("%s would come from the image", word)
			}
		}
		if (spec.Entrypoint[0] == paths.Loader) != (b.Loader != "") || !slices.Contains(spec.Env, "LD_PRELOAD=") {
			t.Errorf("got %q with %q", spec.Entrypoint, spec.Env)
		}
	}
}

func TestLibrariesOfADynamicProgram(t *testing.T) {
	sh := exec.CommandContext(t.Context(), "sh", "-c", "echo; read line")
	stdin, inErr := sh.StdinPipe()
	stdout, outErr := sh.StdoutPipe()
	if err := errors.Join(inErr, outErr, sh.Start()); err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = stdin.Close(), sh.Wait() }()
	_, _ = stdout.Read(make([]byte, 1)) // by now its libraries are loaded
	b, err := describe(sh.Path, fmt.Sprintf("/proc/%d/maps", sh.Process.Pid))
	if err == nil && b.Loader == "" {
		t.Skip("sh is static here")
	}
	hasLibc := slices.ContainsFunc(b.Libraries, func(m engine.Mount) bool {
		return disk.Exists(m.Source) && strings.HasPrefix(m.Target, paths.Libraries+"/libc.")
	})
	if err != nil || !disk.Exists(b.Loader) || !hasLibc {
		t.Errorf("got %+v, %v", b, err)
	}
}
