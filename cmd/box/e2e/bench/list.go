//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"syscall"

	"golang.org/x/sync/errgroup"
)

// oneChange matches a line of box ls for a box with no commits and one changed file.
var oneChange = regexp.MustCompile(` 0 +1 +/`)

func (l *lab) list() error {
	many, projects, err := l.makeBoxes(100)
	if err != nil {
		return err
	}
	few, _, err := l.makeBoxes(10)
	if err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(2)
	for range projects {
		group.Go(func() error { return l.run("podman", "create", "--network", "none", image, "true") })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	byHand := []string{"sh", "-ec", `podman ps -a; for project; do git -C "$project" status; done`, "sh"}
	m, err := warmMedians(l.rounds, milliseconds(many.run), milliseconds(few.run), l.timed(append(byHand, projects...)...), many.cpu, few.cpu, many.peak, few.peak)
	if err == nil {
		r := result{"`box ls` with 100 boxes", m[0], "ms"}
		l.compare(r, "10 boxes", m[1], atMost(10))
		l.compare(r, "`podman ps -a` and 100 `git status`", m[2], under)
		l.compare(result{"its CPU time", m[3], "ms"}, "10 boxes", m[4], atMost(10))
		l.compare(result{"its peak memory", m[5], "MB"}, "10 boxes", m[6], target{})
	}
	return err
}

// A listing runs box ls. Its trials cpu and peak give what the last run used.
type listing struct {
	run  func() error
	used syscall.Rusage
}

func (l *listing) cpu() (float64, error) {
	return float64(l.used.Utime.Nano()+l.used.Stime.Nano()) / 1e6, nil
}
func (l *listing) peak() (float64, error) { return float64(l.used.Maxrss) * 1024 / 1e6, nil }

// makeBoxes fills a new state folder with stopped boxes, each in its own project
// with one changed file, and returns their listing. A stopped box
// has no containers, so the quickest engine makes them.
func (l *lab) makeBoxes(count int) (ls *listing, projects []string, err error) {
	ls = new(listing)
	env := append(os.Environ(), "BOX_ENGINE=bwrap", "BOX_IMAGE=", "XDG_STATE_HOME="+filepath.Join(l.home, fmt.Sprint("state", count)))
	box := func(in *lab, args ...string) (string, error) {
		cmd := in.command(append([]string{"box"}, args...)...)
		cmd.Env = env
		text, err := output(cmd)
		if err == nil {
			ls.used = *cmd.ProcessState.SysUsage().(*syscall.Rusage)
		}
		return text, err
	}
	for i := range count {
		other, err := l.copyProject(fmt.Sprintf("project%dof%d", i, count))
		if err == nil {
			_, err = box(other, "run", "--", "sh", "-c", "echo edit >>file1")
		}
		if err != nil {
			return nil, nil, err
		}
		projects = append(projects, other.project)
	}
	_, err = box(l, "stop", "--all")
	ls.run = func() error {
		text, err := box(l, "ls")
		if err == nil && len(oneChange.FindAllString(text, -1)) != count {
			err = fmt.Errorf("box ls should show %d boxes with a changed file each:\n%s", count, text)
		}
		return err
	}
	return ls, projects, err
}
