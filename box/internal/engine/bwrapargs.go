package engine

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
)

// The descriptors that bubblewrap is started with. The root's files follow.
const (
	statusFD = 3 + iota
	filterFD
	firstFileFD
)

// A bwrapCall is a command line, and the contents of the files that it names by descriptor.
type bwrapCall struct {
	args  []string
	files [][]byte
}

// bwrapRequest is the one place that decides bubblewrap's arguments. testdata
// holds its results. machine is the host's root.
func bwrapRequest(spec Spec, info Info, rootfs []byte, machine fs.FS) (bwrapCall, error) {
	var c bwrapCall
	c.add("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--unshare-cgroup")
	if !spec.Online {
		c.add("--unshare-net")
	}
	// bubblewrap always sets no-new-privileges.
	c.add("--as-pid-1", "--new-session", "--cap-drop", "ALL", "--seccomp", strconv.Itoa(filterFD))
	c.add("--json-status-fd", strconv.Itoa(statusFD), "--chdir", "/", "--clearenv")
	if spec.Hostname != "" {
		c.add("--hostname", spec.Hostname)
	}
	for _, pair := range spec.Env {
		name, value, _ := strings.Cut(pair, "=")
		c.add("--setenv", name, value)
	}
	shared, err := c.unpack(rootfs)
	if err != nil {
		return bwrapCall{}, fmt.Errorf("reading the sandbox's root: %w", err)
	}
	c.addProc(info, machine)
	if !spec.ReadOnlyRoot {
		c.addDevices(spec, info)
		for _, dir := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(shared, spec.Scratch)))) {
			c.addTmpfs(dir, spec.Limits.Memory, info)
		}
	}
	if spec.Online {
		c.add("--ro-bind-try", "/etc/resolv.conf", "/etc/resolv.conf")
	}
	// Each comes after those that it lies within, which other engines see to themselves.
	for _, m := range slices.SortedStableFunc(slices.Values(spec.Mounts), func(a, b Mount) int { return strings.Compare(a.Target, b.Target) }) {
		option := "--ro-bind"
		if m.Writable {
			option = "--bind"
		}
		c.add(option, m.Source, m.Target)
	}
	// The root belongs to the user, who could otherwise fill the memory or rename /etc.
	c.add("--remount-ro", "/", "--")
	c.add(spec.Entrypoint...)
	return c, nil
}

func (c *bwrapCall) add(args ...string) { c.args = append(c.args, args...) }

// unpack lays out a tar archive, and returns its folders that anyone may write to.
func (c *bwrapCall) unpack(rootfs []byte) (shared []string, err error) {
	for archive := tar.NewReader(bytes.NewReader(rootfs)); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return shared, nil
		} else if err != nil {
			return nil, err
		}
		switch name := path.Clean("/" + header.Name); {
		case header.Typeflag == tar.TypeSymlink:
			c.add("--symlink", header.Linkname, name)
		case header.Typeflag == tar.TypeDir && header.Mode&0o002 != 0:
			shared = append(shared, name)
		case header.Typeflag == tar.TypeDir:
			c.add("--dir", name)
		default:
			content, err := io.ReadAll(archive)
			if err != nil {
				return nil, err
			}
			c.add("--file", strconv.Itoa(firstFileFD+len(c.files)), name)
			c.files = append(c.files, content)
		}
	}
}

func (c *bwrapCall) addProc(info Info, machine fs.FS) {
	c.add("--proc", "/proc")
	if exists(machine, "proc/keys") {
		c.add("--ro-bind", "/dev/null", "/proc/keys") // the names of the user's keys
	}
	if !info.Rootless {
		// Root needs no capability to write to these, and bubblewrap leaves them open.
		for _, dir := range []string{"/proc/sys", "/proc/acpi", "/proc/asound", "/proc/fs", "/proc/scsi"} {
			c.add("--ro-bind-try", dir, dir)
		}
	}
}

// addDevices adds /dev and a part of /sys.
func (c *bwrapCall) addDevices(spec Spec, info Info) {
	c.add("--dev", "/dev")
	c.addTmpfs("/dev/shm", spec.shmSize(), info)
	devices := spec.gpu().Devices
	for _, node := range devices {
		c.add("--dev-bind", node, node)
	}
	c.add("--remount-ro", "/dev")

	// The rest of the host's /sys tells of its network and its cgroups.
	sys := []string{"/sys/devices/system"}
	if len(devices) > 0 {
		sys = []string{"/sys/bus", "/sys/class", "/sys/dev", "/sys/devices", "/sys/module"}
	}
	for _, dir := range sys {
		c.add("--ro-bind-try", dir, dir)
	}
}

func (c *bwrapCall) addTmpfs(dir string, size int64, info Info) {
	if size > 0 && info.atLeast(0, 7) {
		c.add("--size", strconv.FormatInt(size, 10))
	}
	c.add("--perms", "1777", "--tmpfs", dir)
}
