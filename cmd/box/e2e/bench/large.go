//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const largeFolders, filesPerFolder = 500, 100

// makeLarge returns the lab as it is in a repository of 50,000 committed files.
func (l *lab) makeLarge() (*lab, error) {
	large := *l
	large.project = filepath.Join(l.home, "large")
	for i := range largeFolders {
		dir := fmt.Sprintf("%s/part%d/folder%d", large.project, i%20, i)
		err := os.MkdirAll(dir, 0o700)
		for j := 0; j < filesPerFolder && err == nil; j++ {
			err = os.WriteFile(fmt.Sprintf("%s/file%d", dir, j), fmt.Appendf(nil, "%0200d\n", i*filesPerFolder+j), 0o600)
		}
		if err != nil {
			return nil, err
		}
	}
	// Without the pause, git would read the newest files again at each status.
	return &large, large.run("sh", "-ec", `git init -q; git -c core.bigFileThreshold=1 add .
		git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.test commit -qm files; sleep 1; git status`)
}

func (l *lab) largeRepository() error {
	large, err := l.makeLarge()
	if err != nil {
		return err
	}
	run, status := large.timed("box", "run", "--", "true"), large.timed("git", "status")
	const edit = "echo edit >>part0/folder0/file0"
	for _, c := range []struct {
		work, prepare string
		box           trial
		goal          target
	}{
		{"`box run` in a loop", "box run -- true", run, atMost(1.2)},
		{"the same in a box that is up", "box up", run, atMost(0.3)},
		{"the same after you edit a file", "true", run.after(func() error { return large.run("sh", "-c", edit) }), atMost(1.2)},
		{"the same if the command writes a file", "true", large.timed("box", "run", "--", "sh", "-c", edit), target{}},
	} {
		if err := large.run("sh", "-c", c.prepare); err != nil {
			return err
		}
		m, err := warmMedians(l.rounds, c.box, status)
		if err != nil {
			return err
		}
		l.compare(result{"50,000 files: " + c.work, m[0], "ms"}, "`git status`", m[1], c.goal)
	}
	return errors.Join(large.run("git", "checkout", "."), large.undoAll())
}

// undoAll has each side bring back every file. Before the next turn, git checks that they are all there.
func (l *lab) undoAll() error {
	const whole = `test -z "$(git status --porcelain)" && `
	remove := func(script string) func() error {
		return func() error { return l.run("sh", "-c", whole+script+" && sync -f .") }
	}
	m, err := medians(min(l.rounds, 3),
		l.timed("box", "undo", "--yes").after(remove(`box run -- sh -c 'rm -rf *'`)),
		l.timed("git", "checkout", ".").after(remove("rm -rf *")))
	if err == nil {
		l.compare(result{"50,000 files: undo of `rm -rf *`", m[0], "ms"}, "`git checkout .`", m[1], atMost(1.5))
	}
	return err
}
