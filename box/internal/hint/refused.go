package hint

import (
	"fmt"
	"strings"
)

// A RefusedError is the failure of an image build or a lifecycle command during
// which the proxy refused hosts. It has what a caller needs to try again.
type RefusedError struct {
	Err error
	// Hosts are in the form that box allow takes. Omitted counts those past the first 200.
	Hosts   []string
	Omitted int
	// Box, if set, is the box to try again in. The same options would lead to another box.
	Box string
	// Running means that Box stays up, so it needs box allow and not new settings.
	Running bool
	// Advice holds other ways to go on, a sentence each.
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
