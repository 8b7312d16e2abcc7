//go:build linux

package main

import (
	"errors"
	"os"
	"path/filepath"
)

const newBox = "first command in a new box"

// bareBubblewrap returns the command line of the plainest sandbox.
func bareBubblewrap(program string) []string {
	return []string{"bwrap", "--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "--dev", "/dev", program}
}

func (l *lab) newContainerBox() error {
	m, err := warmMedians(l.rounds,
		l.timed("box", "run", "--new", "--", "true"),
		l.timed(l.engine, "run", "--rm", "--network", "none", image, "true").after(l.removeBoxes))
	if err != nil {
		return err
	}
	r, goal := result{newBox, m[0], "ms"}, under
	if l.engine == "docker" {
		goal = atMost(1.1)
	}
	l.compare(r, "`"+l.engine+" run --rm --network none`", m[1], goal)

	// This peer takes seconds and has no target, so it gets fewer turns, afterwards.
	other, err := l.copyProject("devcontainer")
	if err == nil {
		err = os.WriteFile(filepath.Join(other.project, ".devcontainer.json"), []byte(`{"image": "`+image+`"}`), 0o600)
	}
	if err == nil {
		m, err = medians(min(l.rounds, 3), other.timed("devcontainer", "up", "--docker-path", l.engine, "--workspace-folder", ".").after(l.clear))
	}
	if err == nil {
		l.compare(r, "`devcontainer up`", m[0], target{})
	}
	return err
}

func (l *lab) newBubblewrapBox() error {
	m, err := warmMedians(l.rounds,
		l.timed("box", "run", "--new", "--", "true"),
		l.timed("srt", "true").after(l.removeBoxes),
		l.timed(bareBubblewrap("true")...))
	if err == nil {
		l.compare(result{newBox, m[0], "ms"}, "bare `bwrap`", m[2], atMost(4.5))
		l.compare(result{newBox, m[0], "ms"}, "`srt`", m[1], atMost(0.125))
	}
	return err
}

func (l *lab) runningBox() error {
	// The loop has a project of its own, whose box nothing keeps up.
	loop, err := l.copyProject("loop")
	if err != nil {
		return err
	}
	name, goal := "bare `bwrap`", atMost(1.25)
	peer := l.timed(bareBubblewrap("true")...)
	if l.engine != "bwrap" {
		name, goal, peer = "`"+l.engine+" exec`", target{}, l.timed(l.engine, "exec", "peer", "true")
	}
	if l.engine == "podman" {
		goal = atMost(0.15)
	}
	if err := l.startBoth(); err != nil {
		return err
	}
	m, err := warmMedians(l.rounds, l.timed("box", "run", "--", "true"), loop.timed("box", "run", "--", "true"), peer, l.timed("box", "version"))
	if err == nil {
		l.compare(result{"a command in a running box", m[0], "ms"}, name, m[2], goal)
		l.compare(result{"`box run` in a loop", m[1], "ms"}, name, m[2], goal)
	}
	if err == nil && l.engine == "bwrap" {
		l.compare(result{"`box version`, which only starts the binary", m[3], "ms"}, name, m[2], target{})
	}
	return err
}

// startBoth starts the project's box, and the container "peer" on the engine's normal network, with tinyproxy in it.
func (l *lab) startBoth(boxFlags ...string) error {
	err := l.run(append([]string{"box", "up"}, boxFlags...)...)
	if l.engine == "bwrap" {
		return err
	}
	return errors.Join(err, l.run(l.engine, "run", "--detach", "--name", "peer", image, "tinyproxy", "-d", "-c", "/etc/tinyproxy.conf"))
}
