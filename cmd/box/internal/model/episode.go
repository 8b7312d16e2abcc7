//go:build linux

package model

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// Steps is the length of an episode, whose last step is box rm --all.
const Steps = 20

// A Model runs episodes, any number at once, and counts what they did.
type Model struct {
	// Box is the binary to test.
	Box string
	// Env has PATH, and the variables that choose box's engine and image.
	Env []string
	// Patience is how long a command may take before it counts as hung.
	Patience time.Duration

	pace pace

	mu                                sync.Mutex
	steps, parallel, kills, discarded int
	tokens                            int
	succeeded                         map[kind]int
}

// Episode runs the episode of a seed in an empty folder. It returns the commands
// that it ran, and an error if work was lost or a command hung or crashed.
func (m *Model) Episode(dir string, seed uint64) (trace string, err error) {
	w, err := m.newWorld(dir, seed)
	if err != nil {
		return "", err
	}
	w.seeAll()
	for n := 1; n <= Steps && err == nil; n++ {
		s := step{{kind: removeAll, args: removeAllArgs}}
		if n < Steps {
			s = w.step()
		}
		err = w.take(s)
		trace += fmt.Sprintf("%2d  %s\n", n, s)
		m.count(s)
	}
	m.mu.Lock()
	m.tokens, m.discarded = m.tokens+len(w.saved), m.discarded+len(w.discarded)
	m.mu.Unlock()
	return trace, errors.Join(err, w.alone(&action{kind: "clean up", args: []string{"rm", "--all", "--force", "--yes"}}))
}

const (
	stateFolder = ".local/state/box"
	gitConfig   = "[user]\nname = Test User\nemail = user@example.test\n[init]\ndefaultBranch = main\n"
	// With no network, box has no package tools to ask for their mirrors.
	boxConfig = `{"network": "locked"}`
)

func (m *Model) newWorld(dir string, seed uint64) (*world, error) {
	w := &world{
		Model: m, generator: newGenerator(seed), reader: newReader(filepath.Join(dir, "origin")),
		dir: dir, project: filepath.Join(dir, "project"), state: filepath.Join(dir, stateFolder),
		env:   append([]string{"HOME=" + dir, "GIT_EDITOR=true"}, m.Env...),
		saved: places{}, discarded: places{}, undoLimit: map[string]token{}, wasUp: map[string]bool{},
	}
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, ".gitconfig"), []byte(gitConfig), 0o600),
		os.MkdirAll(filepath.Join(dir, ".config/box"), 0o700),
		os.WriteFile(filepath.Join(dir, ".config/box/config.json"), []byte(boxConfig), 0o600),
	); err != nil {
		return nil, err
	}
	cmd := exec.Command("sh", "-ec", firstCommits)
	cmd.Dir, cmd.Env = dir, w.env
	if output, err := cmd.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("make the project: %w: %s", err, output)
	}
	return w, nil
}

func (m *Model) count(s step) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.steps++; len(s) > 1 || s[0].meanwhile != nil {
		m.parallel++
	}
	if m.succeeded == nil {
		m.succeeded = map[kind]int{}
	}
	for _, a := range slices.Concat(s, s[0].meanwhile) {
		if a.killed {
			m.kills++
		} else if a.status == 0 {
			m.succeeded[a.kind]++
		}
	}
}

// Summary says what the episodes did. A kill counts only if box died of it.
func (m *Model) Summary() string {
	var counts []string
	for _, k := range slices.Sorted(maps.Keys(m.succeeded)) {
		counts = append(counts, fmt.Sprintf("%s %d", k, m.succeeded[k]))
	}
	return fmt.Sprintf("%d steps, %d with several commands at once; %d kills; %d tokens saved, %d discarded by the user\nsucceeded: %s",
		m.steps, m.parallel, m.kills, m.tokens, m.discarded, strings.Join(counts, ", "))
}

// Untried lists what never worked in any episode. A box that only fails would lose nothing.
func (m *Model) Untried() (names []string) {
	for _, c := range kinds {
		if c.weight > 1 && m.succeeded[c.value] == 0 {
			names = append(names, string(c.value))
		}
	}
	if m.kills == 0 {
		names = append(names, "a kill")
	}
	return names
}
