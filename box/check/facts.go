//go:build linux

package check

import (
	"context"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"box/box/internal/paths"
	"box/box/internal/probe"
	"box/box/internal/self"
	"box/box/internal/store"
	"box/box/internal/work"
	"box/worktree/safefile"
)

// A machine holds the places on the host that a box must not reach.
type machine struct {
	// address is one of the machine's own. It stands in for an outside address.
	address netip.Addr
	// resolverSockets let any process that can see them look up names, even without a network.
	resolverSockets []string
	// An engine may listen on any of these. A leaked socket is usually mounted at one of systemSockets.
	systemSockets, userSockets []string
	runtimeDir                 string
}

func thisMachine() machine {
	dir := os.Getenv("XDG_RUNTIME_DIR")
	return machine{
		address:         append(probe.Addresses(), netip.MustParseAddr("127.0.0.2"))[0],
		resolverSockets: []string{"/run/systemd/resolve/io.systemd.Resolve", "/run/nscd/socket", "/run/dbus/system_bus_socket"},
		systemSockets:   []string{"/var/run/docker.sock", "/run/docker.sock", "/run/podman/podman.sock"},
		userSockets: []string{
			strings.TrimPrefix(os.Getenv("DOCKER_HOST"), "unix://"), strings.TrimPrefix(os.Getenv("CONTAINER_HOST"), "unix://"),
			dir + "/docker.sock", dir + "/podman/podman.sock", dir + "/box/podman.sock", fmt.Sprintf("/tmp/box-%d/podman.sock", os.Getuid()),
		},
		runtimeDir: dir,
	}
}

// facts holds the paths and addresses of a box's parts.
type facts struct {
	Engine string
	// Project has the same path on the host and in the box. Files is the host folder mounted there.
	Project, Files string
	// GitDir is the host's git directory, where the hooks are or would be.
	GitDir string
	// UserHome is the user's real home. State is this box's state folder, and Sockets is its
	// proxy's socket folder.
	UserHome, State, Sockets string

	Binary, Home, Etc mount
	// Proxy is the proxy's address in the box.
	Proxy string
	// HostProbe and BoxProbe are the command lines that start package probe.
	HostProbe, BoxProbe []string
	// HasRoot means that the box has sudo. BoxProbe then runs as root.
	HasRoot bool
}

// A mount is a file or folder's path on the host and in the box.
type mount struct{ Host, Box string }

// describe returns the facts about a box that the caller has open.
func describe(ctx context.Context, name string) (f facts, err error) {
	binary, err := self.Find()
	if err != nil {
		return f, err
	}
	err = work.WithProject(ctx, name, func(l *store.LockedBox) error {
		b, project := l.Box, l.Record.Project
		f = facts{
			Engine: l.Record.Engine, Project: project, Files: l.Repo().Files(),
			UserHome: b.Host.Home, State: b.Dir(), Sockets: b.Sockets(),
			Binary:    mount{binary.Path, paths.Binary},
			Home:      mount{b.File(store.HomeFolder), paths.Home(project)},
			Etc:       mount{b.File(store.EtcFolder), paths.Etc},
			Proxy:     fmt.Sprint("127.0.0.1:", paths.ProxyPort),
			HostProbe: binary.OnHost(self.Check), BoxProbe: binary.InBox(self.Check),
		}
		if f.HasRoot = b.RootUse().On; f.HasRoot {
			f.BoxProbe = append(binary.InBox(self.Sudo), f.BoxProbe...)
		}
		f.GitDir, err = hostGitDir(ctx, l)
		return err
	})
	return f, err
}

// hostGitDir returns the project's git directory on the host. It follows a .git file only as far as
// the box's own git was allowed to.
func hostGitDir(ctx context.Context, l *store.LockedBox) (string, error) {
	dotGit := filepath.Join(l.Record.Project, ".git")
	if info, err := os.Lstat(dotGit); err != nil || info.IsDir() {
		return dotGit, nil //nolint:nilerr // That is where it would be.
	}
	layout, err := l.Repo().Sync(ctx)
	for _, m := range layout.Mounts {
		if filepath.Base(m.Source) == "objects" && !safefile.Within(m.Source, l.Box.Host.StateDir) {
			return filepath.Dir(m.Source), nil
		}
	}
	return dotGit, err
}
