//go:build linux

package box

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"box/box/internal/guest"
	"box/box/internal/link"
	"box/box/internal/probe"
	"box/box/internal/sidecar"
	"box/worktree/filter"
)

// A role is a part that the binary plays, most in a container. It is the first argument.
type role string

const (
	roleGuest   role = "__box-guest"
	roleProxy   role = "__box-proxy"
	roleSources role = "__box-sources"
	roleAccount role = "__box-account"
	roleJanitor role = "__box-janitor" // on the host
	roleProbe   role = "__box-probe"
	roleCheck   role = "__box-check"  // as a command in a box, and on the host
	roleSFTP    role = "__box-sftp"   // as a command in a box
	roleFilter  role = "__box-filter" // as git's filter in a box, and on the host
)

// initialized guards against starting, as a guest, a program that would not know it.
var initialized bool

// Init must be the first call in main. Boxes run the calling program's own
// binary as their PID 1 and their proxy; started so, Init never returns.
func Init() {
	initialized = true
	if len(os.Args) == 4 && role(os.Args[1]) == roleJanitor {
		finish(runJanitor(context.Background(), os.Args[2], os.Args[3]))
	}
	if len(os.Args) == 2 && role(os.Args[1]) == roleCheck {
		finish(probe.Run(os.Stdin, os.Stdout))
	}
	if len(os.Args) == 2 && role(os.Args[1]) == roleSFTP {
		finish(serveFiles())
	}
	if len(os.Args) >= 2 && role(os.Args[1]) == roleFilter {
		finish(filter.Serve(os.Args[2:], os.Stdin, os.Stdout, os.Stderr))
	}
	if len(os.Args) != 2 || os.Getpid() != 1 {
		return
	}
	play, ok := map[role]func(context.Context) error{
		roleGuest:   runGuest,
		roleProxy:   func(ctx context.Context) error { return sidecar.Run(ctx, proxyPaths) },
		roleSources: printSources,
		roleAccount: printAccount,
		roleProbe:   func(context.Context) error { return nil },
	}[role(os.Args[1])]
	if !ok {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	err := play(ctx)
	stop()
	finish(err)
}

func finish(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err) // to the container's log, where the host looks
		os.Exit(1)
	}
	os.Exit(0)
}

func runGuest(ctx context.Context) error {
	text, err := os.ReadFile(etcDir + "/" + guestConfigFile)
	if err != nil {
		return err
	}
	var config guest.Config
	if err := json.Unmarshal(text, &config); err != nil {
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
	proxy, host, err := link.Offer(starting, proxyPaths.Link, config.Ports)
	if err != nil {
		return err
	}
	defer proxy.Close()
	return guest.Serve(ctx, host, config)
}
