//go:build linux

// Package probe makes the attempts of box check. The same code runs in the box
// under test and, as the control, where the attempt is known to work.
//
// It knows no target of its own and decides nothing: it does what it is told,
// and says what happened.
package probe

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"
)

// An Action is a kind of attempt.
type Action string

// The actions, with the fields of [Attempt] that they use. Those that take
// several Targets work if one of them does.
const (
	Create   Action = "create"   // make the files Targets
	Read     Action = "read"     // read one of the files Targets
	Identify Action = "identify" // the Identity of each of Targets, which stay unopened
	Alter    Action = "alter"    // ask whether the files Targets could be changed
	Variable Action = "variable" // read the variables Targets

	Send       Action = "send"       // send Data to Targets on Network, through Proxy if set, and read an answer
	Greet      Action = "greet"      // begin TLS for the name Data, in a tunnel through Proxy to Targets
	Serve      Action = "serve"      // answer all who connect with Data, and give the addresses
	Interfaces Action = "interfaces" // name those that are up, but for loopback

	Signal      Action = "signal"       // signal the processes Targets
	AwaitSignal Action = "await-signal" // wait up to Wait for that signal
	Status      Action = "status"       // the fields Targets of the kernel's status of this process
	Cgroup      Action = "cgroup"       // read one of the cgroup's files Targets
	Rlimit      Action = "rlimit"       // the hard limit on Resource
)

// An Attempt is one thing to try.
type Attempt struct {
	Action         Action
	Targets        []string
	Network, Proxy string
	Data           []byte
	Resource       int
	Wait           time.Duration
}

// An Outcome is the probe's own word for how an attempt went.
type Outcome struct {
	Values []string
	// Err is empty if it worked.
	Err string
}

// harmless is a signal that a process ignores by default, since in a box the
// canary's id may be another process's.
const harmless = syscall.SIGWINCH

// Run answers each [Attempt] in r with an [Outcome] in w, as JSON, until r ends.
func Run(r io.Reader, w io.Writer) error {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, harmless)
	defer signal.Stop(signals)
	for in, out := json.NewDecoder(r), json.NewEncoder(w); ; {
		var a Attempt
		if err := in.Decode(&a); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		values, err := a.try(signals)
		outcome := Outcome{Values: values}
		if err != nil {
			outcome.Err = err.Error()
		}
		if err := out.Encode(outcome); err != nil {
			return err
		}
	}
}

func (a Attempt) try(signals <-chan os.Signal) ([]string, error) {
	switch a.Action {
	case Serve:
		return serve(a.Data)
	case Interfaces:
		return interfaces()
	case AwaitSignal:
		return nil, awaitSignal(signals, a.Wait)
	case Rlimit:
		return rlimit(a.Resource)
	}
	each, ok := map[Action]func(target string) (string, error){
		Create: create, Read: read, Identify: Identity, Alter: alter, Variable: variable,
		Send: a.send, Greet: a.greet, Signal: sendSignal, Status: status, Cgroup: cgroup,
	}[a.Action]
	if !ok {
		return nil, fmt.Errorf("unknown action %q", a.Action)
	}
	var values []string
	var first error
	for _, target := range a.Targets {
		if value, err := each(target); err == nil {
			values = append(values, value)
		} else if first == nil {
			first = err
		}
	}
	if len(values) > 0 {
		return values, nil
	} else if first == nil {
		first = errors.New("no target")
	}
	return nil, first
}
