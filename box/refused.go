//go:build linux

package box

import (
	"fmt"
	"slices"
	"strings"
)

// maxRefused keeps a flood of names from making a message that no terminal or shell takes.
const maxRefused = 200

// A RefusedError is the failure of an image build or a lifecycle command during
// which the proxy refused hosts. It has what a caller needs to try again.
type RefusedError struct {
	Err error
	// Hosts are as [Allow] takes them. Omitted counts those past the first 200.
	Hosts   []string
	Omitted int
	// Box, if set, is the box to try again in: the same options would lead to another.
	Box string
	// Running means that Box stays up, so it takes the hosts from [Allow] and not from its settings.
	Running bool
	// Advice holds other ways on, a sentence each.
	Advice []string
}

func (e *RefusedError) Unwrap() error { return e.Err }

func (e *RefusedError) Error() string {
	text := fmt.Sprintf("%v; the proxy refused %s", e.Err, strings.Join(e.Hosts, ", "))
	if e.Omitted > 0 {
		text += fmt.Sprintf(" and %d more", e.Omitted)
	}
	return text
}

// Hint is the next step for a caller that has no command line to repeat.
func (e *RefusedError) Hint() string {
	way := "add --allow " + strings.Join(e.Hosts, ",")
	if e.Running {
		way = "run box allow " + e.Box + " " + strings.Join(e.Hosts, " ")
	} else if e.Box != "" {
		way += " --name " + e.Box
	}
	return strings.Join(append([]string{"if it needs that, " + way + " and try again"}, e.Advice...), "; ")
}

// refusedError adds the refused hosts to err. canAsk says that box would have
// asked about them if it had a terminal, so the advice suggests using one.
func (p *plan) refusedError(err error, hosts []string, canAsk bool) *RefusedError {
	shown := min(len(hosts), maxRefused)
	e := &RefusedError{Err: err, Hosts: hosts[:shown], Omitted: len(hosts) - shown}
	if canAsk && p.AskHost == nil && p.asksAboutHosts() && p.settings.Network != NetworkOpen {
		e.Advice = append(e.Advice, "a script that stops at a refusal may need more hosts: on a terminal box asks about each, and --network open lets the build and the box reach any public one")
	}
	return e
}

// joinHosts adds to first those of second that it lacks.
func joinHosts(first, second []string) []string { return slices.Concat(first, without(second, first)) }
