//go:build linux

package gpu

import (
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/fstest"

	"box/worktree/hint"
)

const (
	annUID = 1000
	// Ann is in render. She joined late after logging in, and is not in video.
	render, late, video = 109, 110, 44
)

// device returns a character device of root's.
func device(perm fs.FileMode, gid uint32) *fstest.MapFile {
	return &fstest.MapFile{Mode: fs.ModeDevice | fs.ModeCharDevice | perm, Sys: &syscall.Stat_t{Gid: gid}}
}

// withACL returns a device that Ann may open whatever its mode.
func withACL(gid uint32) *fstest.MapFile {
	node := device(0o660, gid)
	node.Data = []byte("acl")
	return node
}

func text(s string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(s + "\n")} }

func amd(node *fstest.MapFile) fstest.MapFS {
	return fstest.MapFS{"dev/kfd": node, "dev/dri/renderD128": node, "dev/dri/card0": node}
}

func nvidia(node *fstest.MapFile) fstest.MapFS {
	return fstest.MapFS{"dev/nvidiactl": node, "dev/nvidia-uvm": node, "dev/nvidia0": node, "dev/nvidia-modeset": node}
}

// and returns the files of all, where a nil one removes a file.
func and(all ...fstest.MapFS) fstest.MapFS {
	files := fstest.MapFS{}
	for _, some := range all {
		maps.Copy(files, some)
	}
	maps.DeleteFunc(files, func(_ string, file *fstest.MapFile) bool { return file == nil })
	return files
}

// annsMachine has its programs in bin.
func annsMachine(files fstest.MapFS) Machine {
	files = and(files, fstest.MapFS{"etc/group": text("video:x:44:anna\nrender:x:109:ann\nlate:x:110:bob,ann")})
	m := Machine{Root: files, User: "ann", UID: annUID, Groups: []int{annUID, render}}
	m.MayOpen = func(path string) bool {
		file := files[path[1:]]
		inGroup := slices.Contains(m.Groups, int(file.Sys.(*syscall.Stat_t).Gid))
		return file.Data != nil || file.Mode&0o006 == 0o006 || inGroup && file.Mode&0o060 == 0o060
	}
	m.Resolve = func(path string) string {
		target, _ := files.ReadLink(path[1:])
		if strings.HasPrefix(target, "../home") {
			return ""
		}
		return "/opt/" + cmp.Or(target, strings.TrimPrefix(path, "/opt/"))
	}
	m.LookPath = func(name string) (string, error) {
		if files["bin/"+name] == nil {
			return "", exec.ErrNotFound
		}
		return "/bin/" + name, nil
	}
	return m
}

// wantProblem takes a part of the cause and a part of the fix.
func wantProblem(t *testing.T, err error, cause, fix string) {
	t.Helper()
	known, ok := errors.AsType[*hint.Error](err)
	if !ok {
		t.Fatalf("got %v, want %q", err, cause)
	}
	if !strings.Contains(known.Error(), cause) || !strings.Contains(known.Hint, fix) {
		t.Errorf("got %q with the hint %q, want %q and %q", known, known.Hint, cause, fix)
	}
}
