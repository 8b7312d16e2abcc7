//go:build linux

// Package roles runs the program in the role that it was started in, if any. Package self starts it in those roles.
package roles

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/pkg/sftp"

	"box/box/internal/build"
	"box/box/internal/disk"
	"box/box/internal/guest"
	"box/box/internal/handback"
	"box/box/internal/idle"
	"box/box/internal/lifecycle"
	"box/box/internal/link"
	"box/box/internal/paths"
	"box/box/internal/probe"
	"box/box/internal/sandbox"
	"box/box/internal/self"
	"box/box/internal/sidecar"
	"box/box/internal/sudo"
	"box/box/internal/transparent"
	"box/worktree/filter"
)

// Play returns at once unless the program was started in a role. Otherwise it plays that role and exits.
func Play() {
	play := find(os.Args, os.Getpid())
	if play == nil {
		return
	}
	if slices.Contains([]self.Role{self.Guest, self.Proxy, self.Service, self.Keeper}, self.Role(os.Args[1])) {
		go idle.Shrink()
	}
	if err := play(); err != nil {
		fmt.Fprintln(os.Stderr, err) // to the container's log, where the host looks
		os.Exit(1)
	}
	os.Exit(0)
}

// find returns the role that a command line asks for, or nil.
func find(commandLine []string, pid int) func() error {
	if len(commandLine) < 2 {
		return nil
	}
	role, args := self.Role(commandLine[1]), commandLine[2:]
	switch {
	case role == self.Filter:
		return func() error { return filter.Serve(args, os.Stdin, os.Stdout, os.Stderr) }
	case role == self.Keeper && len(args) == 1:
		return func() error { return lifecycle.RunKeeper(args[0]) }
	case role == self.Sudo:
		return func() error { os.Exit(sudo.Run(args)); return nil }
	case role == self.Janitor && len(args) == 2:
		return func() error { return build.RunJanitor(context.Background(), args[0], args[1]) }
	case role == self.Symlinks && pid == 1:
		return guest.Config{Targets: args}.CheckTargets
	case len(args) > 0:
		return nil
	case role == self.Check:
		return func() error { return probe.Run(os.Stdin, os.Stdout) }
	case role == self.Monitor:
		return sudo.Monitor
	case role == self.SFTP:
		return func() error { return serveFiles(os.Stdin, os.Stdout) }
	}
	asPID1 := map[self.Role]func(context.Context) error{
		self.Guest: func(ctx context.Context) error {
			return runGuest(ctx, paths.Etc+"/"+paths.GuestConfig, paths.LinkSocket)
		},
		self.Proxy:   func(ctx context.Context) error { return sidecar.Run(ctx, sandbox.ProxyPaths) },
		self.Fill:    build.FillVolume,
		self.Service: func(ctx context.Context) error { return guest.Supervise(ctx, sandbox.ServiceFolder) },
		self.Sources: build.PrintSources,
		self.Account: build.PrintAccount,
		self.Probe:   func(context.Context) error { return nil },

		self.HandBack: func(context.Context) error { return handback.RunAll(paths.HandBack, os.Getenv(sandbox.SinceVariable)) },
	}[role]
	if asPID1 == nil || pid != 1 {
		return nil
	}
	return func() error {
		ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
		defer stop()
		return asPID1(ctx)
	}
}

func runGuest(ctx context.Context, configFile, linkSocket string) error {
	var config guest.Config
	if err := disk.ReadJSON(configFile, &config); err != nil {
		return err
	}
	if err := config.Prepare(); err != nil {
		return err
	}
	names, err := listenForLookups(config)
	if err != nil {
		return err
	}
	defer names.Close()
	go names.Serve()
	// This fails only if an engine has put two boxes in one network. The box must still start, for box check to show that.
	if lifeline, err := guest.OpenLifeline(); err == nil {
		defer lifeline.Close()
	}
	starting, cancel := context.WithTimeout(ctx, link.Patience)
	defer cancel()
	toProxy, fromHost, err := link.Offer(starting, linkSocket, config.Ports)
	if err != nil {
		return err
	}
	defer toProxy.Close()
	return guest.Serve(ctx, fromHost, config)
}

// listenForLookups opens the guest's name server. Only in a build does it give any name an address.
func listenForLookups(config guest.Config) (*transparent.Server, error) {
	proxyAddress := netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), config.Ports[0])
	nameserver := proxyAddress // over UDP; bubblewrap's guest may not open port 53
	if len(config.TransparentPorts) > 0 {
		nameserver = netip.AddrPortFrom(netip.MustParseAddr(transparent.Address), 53)
	}
	return transparent.Listen(nameserver, config.TransparentPorts, proxyAddress)
}

// serveFiles runs in the box like any other command, so it reaches only what they reach.
func serveFiles(in io.Reader, out io.WriteCloser) error {
	// SFTP clients drop a leading ~/, so relative paths must start in the home.
	if err := os.Chdir(os.Getenv("HOME")); err != nil {
		return err
	}
	server, err := sftp.NewServer(struct {
		io.Reader
		io.WriteCloser
	}{in, out})
	if err != nil {
		return err
	}
	return server.Serve()
}
