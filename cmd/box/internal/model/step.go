//go:build linux

package model

import (
	"fmt"
	"regexp"
	"strings"
)

// A step is one action, or several that start at once.
type step []*action

// An action is one command that the user types on the host.
type action struct {
	kind kind
	// box is the box that it names, if any.
	box string
	// args are box's. With none, script runs on the host.
	args   []string
	script string
	kill   *kill
	// meanwhile run in turn, between the end of script and box's work after it.
	meanwhile []*action

	// These are set once it has run.
	status int
	killed bool
	said   string
}

type kind string

const (
	onHost      kind = "host"
	inWorktree  kind = "host in a worktree"
	cloneAgain  kind = "clone"
	runInPlace  kind = "run"
	runWorktree kind = "run --worktree"
	runFrom     kind = "run --from"
	runOnce     kind = "run --rm"
	runAgain    kind = "run again"
	merge       kind = "merge"
	undo        kind = "undo"
	remove      kind = "rm"
	removeAll   kind = "rm --all"
	removeForce kind = "rm --force"
	restore     kind = "restore"
	prune       kind = "prune"
	inspect     kind = "diff"
	stop        kind = "stop"
	up          kind = "up"
)

// A phase is a part of a box process's life. All but box run have only the first.
type phase int

const (
	starting phase = iota
	running
	ending
)

func (p phase) String() string { return [...]string{"start", "command", "end"}[p] }

// A kill is a SIGKILL, sent when a part of a phase's usual time has passed.
type kill struct {
	phase phase
	part  float64
	// group also kills the git processes that box has started on the host.
	group bool
}

// routine matches the lines of box's that would only lengthen a trace.
var routine = regexp.MustCompile(`^box: (hint|made a new box|the engine)`)

func (a *action) String() string {
	text := a.script
	if len(a.args) > 0 {
		text = "box " + strings.Join(a.args, " ")
	}
	if len(a.args) > 0 && a.script != "" {
		text += " -- sh -c '" + a.script + "'"
	}
	switch {
	case a.killed && a.kill.group:
		text += fmt.Sprintf("  # killed with its children, %.0f%% into its %s", 100*a.kill.part, a.kill.phase)
	case a.killed:
		text += fmt.Sprintf("  # killed %.0f%% into its %s", 100*a.kill.part, a.kill.phase)
	case a.status != 0:
		text += fmt.Sprintf("  # exit %d", a.status)
	}
	for line := range strings.Lines(a.said) {
		if strings.HasPrefix(line, "box: ") && !routine.MatchString(line) {
			text += fmt.Sprintf("\n        # %.160s", strings.TrimSpace(line))
		}
	}
	for _, other := range a.meanwhile {
		text += "\n      before box goes on: " + other.String()
	}
	return text
}

func (s step) String() string {
	var lines []string
	for _, a := range s {
		lines = append(lines, a.String())
	}
	return strings.Join(lines, "\n  & ")
}
