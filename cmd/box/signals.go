//go:build linux

package main

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"

	"box/worktree/lock"
)

// echoTime is how soon a second signal is still the first: timeout(1) sends
// one to box and one to its group.
const echoTime = 200 * time.Millisecond

// interrupted is the cause of a context that a signal ended.
type interrupted syscall.Signal

func (i interrupted) Error() string { return syscall.Signal(i).String() }

// A signalRouter cancels box's own work on a signal, except while a command
// runs, which then gets the signal instead.
type signalRouter struct {
	command atomic.Pointer[chan syscall.Signal]
}

func catchSignals() (context.Context, *signalRouter) {
	ctx, cancel := context.WithCancelCause(context.Background())
	// A request to end also ends waits for locks, even if the command took the signal.
	ending, end := context.WithCancelCause(ctx)
	r := new(signalRouter)
	caught := make(chan os.Signal, 8)
	for _, sig := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2} {
		if !signal.Ignored(sig) { // as under nohup
			signal.Notify(caught, sig)
		}
	}
	go func() {
		var first time.Time
		for s := range caught {
			sig := s.(syscall.Signal)
			if r.pass(sig) {
				if sig == syscall.SIGTERM || sig == syscall.SIGHUP {
					end(interrupted(sig))
				}
				continue
			}
			if first.IsZero() {
				first = time.Now()
				cancel(interrupted(sig))
			} else if time.Since(first) > echoTime {
				os.Exit(128 + int(sig)) // the user won't wait for the clean-up
			}
		}
	}()
	return lock.WithInterrupt(ctx, ending), r
}

// pass reports whether there is a command to take sig.
func (r *signalRouter) pass(sig syscall.Signal) bool {
	command := r.command.Load()
	if command != nil {
		select {
		case *command <- sig:
		default:
		}
	}
	return command != nil
}

// forward sends signals to the returned channel until stop is called.
func (r *signalRouter) forward() (signals <-chan syscall.Signal, stop func()) {
	command := make(chan syscall.Signal, 8)
	r.command.Store(&command)
	// Caught, a closed pipe is an error from Write, and the command gets the SIGPIPE.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return command, func() { r.command.Store(nil) }
}
