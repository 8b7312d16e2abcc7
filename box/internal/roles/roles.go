//go:build linux

// Package roles runs the program in the role that it was started in, if any. Package self starts it so.
package roles

import (
	"context"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/signal"
	"syscall"

	"github.com/pkg/sftp"

	"box/box/internal/build"
	"box/box/internal/disk"
	"box/box/internal/guest"
	"box/box/internal/link"
	"box/box/internal/paths"
	"box/box/internal/probe"
	"box/box/internal/sandbox"
	"box/box/internal/self"
	"box/box/internal/sidecar"
	"box/box/internal/transparent"
	"box/worktree/filter"
)

// Play returns at once unless the program was started in a role. Otherwise it plays that role and exits.
func Play() {
	if len(os.Args) < 2 {
		return
	}
	switch role, args := self.Role(os.Args[1]), os.Args[2:]; {
	case role == self.Filter:
		exit(filter.Serve(args, os.Stdin, os.Stdout, os.Stderr))
	case role == self.Janitor && len(args) == 2:
		exit(build.RunJanitor(context.Background(), args[0], args[1]))
	case len(args) > 0:
	case role == self.Check:
		exit(probe.Run(os.Stdin, os.Stdout))
	case role == self.SFTP:
		exit(serveFiles())
	case os.Getpid() == 1:
		playPID1(role)
	}
}

func playPID1(role self.Role) {
	play, ok := map[self.Role]func(context.Context) error{
		self.Guest:   runGuest,
		self.Proxy:   func(ctx context.Context) error { return sidecar.Run(ctx, sandbox.ProxyPaths) },
		self.Sources: build.PrintSources,
		self.Account: build.PrintAccount,
		self.Probe:   func(context.Context) error { return nil },
	}[role]
	if !ok {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	err := play(ctx)
	stop()
	exit(err)
}

func exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err) // to the container's log, where the host looks
		os.Exit(1)
	}
	os.Exit(0)
}

func runGuest(ctx context.Context) error {
	var config guest.Config
	if err := disk.ReadJSON(paths.Etc+"/"+paths.GuestConfig, &config); err != nil {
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
	starting, cancel := context.WithTimeout(ctx, link.Patience)
	defer cancel()
	toProxy, fromHost, err := link.Offer(starting, paths.LinkSocket, config.Ports)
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
func serveFiles() error {
	// SFTP clients drop a leading ~/, so relative paths must start in the home.
	if err := os.Chdir(os.Getenv("HOME")); err != nil {
		return err
	}
	server, err := sftp.NewServer(struct {
		io.Reader
		io.WriteCloser
	}{os.Stdin, os.Stdout})
	if err != nil {
		return err
	}
	return server.Serve()
}
