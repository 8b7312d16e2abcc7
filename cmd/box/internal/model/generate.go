//go:build linux

package model

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
)

// maxBoxes keeps an episode's commands on few boxes, so that they meet.
const maxBoxes = 4

// A generator makes the steps of an episode from its seed and from what exists.
type generator struct {
	random   *rand.Rand
	kinds    []choice[kind]
	commands []choice[string]
	killRate float64
	busyRate float64

	// views has the host, as "", and the boxes that exist.
	views map[string]view
	// names has every box that was ever asked for.
	names     []string
	lastToken token
	lastName  int
}

func newGenerator(seed uint64) *generator {
	g := &generator{random: rand.New(rand.NewPCG(seed, 0))} //nolint:gosec // meant to repeat
	theme := themes[seed%uint64(len(themes))]
	g.kinds, g.commands, g.killRate, g.busyRate = theme.kinds(), theme.commands(), theme.killRate, theme.busyRate
	return g
}

func pick[T any](g *generator, choices []choice[T]) T {
	var values []T
	for _, c := range choices {
		values = append(values, slices.Repeat([]T{c.value}, c.weight)...)
	}
	return oneOf(g, values)
}

func oneOf[T any](g *generator, values []T) T { return values[g.random.IntN(len(values))] }

func (g *generator) chance(p float64) bool { return g.random.Float64() < p }

func (g *generator) step() step {
	if g.chance(0.15) {
		s := make(step, 2+g.random.IntN(3))
		for i := range s {
			s[i] = g.action(true)
		}
		return s
	}
	a := g.action(false)
	switch {
	case a.box == "" || a.script == "":
	case g.busyRate > 0 && g.chance(g.busyRate):
		a.meanwhile = g.whileBusy(a.box)
	case g.chance(0.2):
		a.meanwhile = []*action{g.action(false)}
	}
	return step{a}
}

// whileBusy returns commands on the host and in a box that is in use. A command that joins
// the box makes it exchange git's state with the host at once, and may be killed in that.
func (g *generator) whileBusy(box string) (actions []*action) {
	for range 1 + g.random.IntN(2) {
		joiner := &action{kind: runAgain, box: box}
		g.runIn(joiner, false)
		if g.chance(g.killRate) {
			joiner.kill = &kill{part: g.random.Float64(), group: g.chance(0.3)}
		}
		actions = append(actions, &action{kind: onHost, script: g.command("", false)}, joiner)
	}
	return actions
}

// runIn completes a box run for the box that a names.
func (g *generator) runIn(a *action, parallel bool) {
	a.args, a.script = []string{"run", "--name", a.box}, g.command(a.box, parallel)
	if isWorktree(a.box) {
		a.args = append(a.args, "--worktree") // in case it is removed first
	}
}

func (g *generator) action(parallel bool) *action {
	a := &action{kind: pick(g, g.kinds)}
	if g.views[""].unfinished && g.chance(0.5) {
		a.kind = onHost // only the host can end that
	}
	for !g.fill(a, parallel) {
		a = &action{kind: pick(g, g.kinds)}
	}
	if len(a.args) > 0 && g.chance(g.killRate) {
		a.kill = &kill{part: g.random.Float64(), group: g.chance(0.3)}
		if a.script != "" {
			a.kill.phase = pick(g, []choice[phase]{{2, starting}, {1, running}, {3, ending}})
		}
	}
	return a
}

// fill completes an action, and reports whether its kind makes sense now.
func (g *generator) fill(a *action, parallel bool) bool {
	boxes := slices.Sorted(maps.Keys(g.views))[1:]
	switch a.kind {
	case onHost:
		if a.script = g.command("", parallel); !parallel && g.chance(0.08) {
			a.script = pushCommand
		}
		return true
	case cloneAgain:
		a.script = cloneCommand
		return !parallel && len(boxes) > 0
	case runInPlace, runWorktree, runFrom, runOnce:
		return len(boxes) < maxBoxes && g.newBox(a, boxes, parallel)
	case prune:
		a.args = []string{"prune"}
		return true
	case restore:
		if len(g.names) > 0 {
			a.args = []string{"restore", oneOf(g, g.names)}
		}
		return len(g.names) > 0
	}
	if len(boxes) == 0 {
		return false
	}
	switch a.box = oneOf(g, boxes); a.kind {
	case runAgain:
		g.runIn(a, parallel)
	case up:
		g.runIn(a, parallel)
		a.args[0], a.script = "up", ""
	case inWorktree:
		// An editor and the host's git, in the box's folder.
		name := a.box
		a.box, a.script = "", "cd ~/"+stateFolder+"/"+name+"/repo/files && "+g.command("", true)
		return isWorktree(name) && !parallel
	case merge:
		a.args = []string{"merge", a.box, "--yes"}
	case undo:
		a.args = append([]string{"undo", a.box, "--yes"}, oneOf(g, [][]string{nil, nil, {"--to", "1"}, {"--commits"}})...)
	case removeAll:
		a.box, a.args = "", removeAllArgs
		return len(boxes) > 1
	case removeForce:
		a.args = []string{"rm", "--force", a.box}
		return !parallel
	default:
		a.args = []string{string(a.kind), a.box}
	}
	return true
}

var removeAllArgs = []string{"rm", "--all", "--yes"}

func (g *generator) newBox(a *action, boxes []string, parallel bool) bool {
	var flags []string
	boxes = slices.DeleteFunc(boxes, func(name string) bool { return !slices.Contains(g.views[""].branches, "box/"+name) })
	switch {
	case a.kind == runFrom && len(boxes) == 0:
		return false
	case a.kind == runFrom:
		flags = []string{"--from", "box/" + oneOf(g, boxes)}
	case a.kind == runWorktree, a.kind == runOnce && g.chance(0.3):
		flags = []string{"--worktree"}
	}
	a.box = map[bool]string{false: "p", true: "w"}[len(flags) > 0] + strconv.Itoa(len(g.names)+1)
	g.names = append(g.names, a.box)
	if old := oneOf(g, g.names); g.chance(0.15) && old[0] == a.box[0] {
		a.box = old
	}
	if a.kind == runOnce {
		flags = append(flags, "--rm")
	}
	a.args, a.script = append([]string{"run", "--name", a.box}, flags...), g.command(a.box, parallel)
	if a.kind == runFrom && g.chance(0.7) {
		a.script = "true" // as a reviewer runs the tests
	}
	return true
}

// isWorktree tells a box's kind from its name, so the model need not ask box.
func isWorktree(box string) bool { return box[0] == 'w' }

var blanks = regexp.MustCompile(`TOKEN|LAST|FILE|NEW|BRANCH`)

// command returns a shell command for a side, which may be a box that is yet to be made.
func (g *generator) command(side string, parallel bool) string {
	v, exists := g.views[side]
	if !exists {
		v.branches = g.views[""].branches
	}
	choices := g.commands
	if parallel {
		choices = harmlessCommands
	} else if v.unfinished && g.chance(map[bool]float64{true: 0.8, false: 0.5}[side == ""]) {
		choices = endings
	}
	g.lastName++
	words := map[string]string{
		"FILE": oneOf(g, []string{"a", "a", "b", "c"}), "NEW": "n" + strconv.Itoa(g.lastName),
		"BRANCH": oneOf(g, append([]string{"other", "other"}, v.branches...)),
	}
	return blanks.ReplaceAllStringFunc(pick(g, choices), func(blank string) string {
		if blank == "TOKEN" {
			g.lastToken++
		} else if blank != "LAST" {
			return words[blank]
		}
		return g.lastToken.String()
	})
}
