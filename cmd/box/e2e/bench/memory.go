//go:build linux

package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// settle is how long a box is left alone before it counts as idle.
const settle = 8 * time.Second

// memory weighs the processes that one box adds to the machine, once it has run a command and made a connection.
func (l *lab) memory() error {
	// A first box starts what the engine keeps for all of them.
	if err := errors.Join(l.run("box", "run", "--", "true"), l.clear()); err != nil {
		return err
	}
	if err := poll(func() error { return asRoot(checkNoBoxRuns) }); err != nil {
		return err
	}
	before := processes()
	fetch := []string{"box", "run", "--allow", serverName, "--", "busybox", "wget", "-O-", "http://" + serverName + "/1"}
	if err := errors.Join(l.run("box", "up", "--allow", serverName), l.run(fetch...)); err != nil {
		return err
	}
	time.Sleep(settle)

	var own, unshared, all float64
	var parts int
	err := asRoot(func() error {
		for _, dir := range processes() {
			if slices.Contains(before, dir) {
				continue
			}
			sizes, err := os.ReadFile(dir + "/smaps_rollup")
			if errors.Is(err, os.ErrPermission) { // any other means that it has ended
				return err
			}
			all += megabytes(sizes, "Pss")
			if isBox(dir) {
				own += megabytes(sizes, "Pss")
				unshared += megabytes(sizes, "Pss_Anon")
				parts++
			}
		}
		return nil
	})
	if err != nil {
		return err
	} else if parts < 2 {
		return fmt.Errorf("found %d of box's processes, so not both a guest and a proxy", parts)
	}
	goal := target{"≤ 15 MB", atMost(15).met}
	l.print(result{"memory of an idle box, its proxy and its keeper", own, "MB"}, "", "", "", goal.text, goal.verdict(own))
	l.print(result{"the same without the binary, which boxes share", unshared, "MB"}, "", "", "", "", "")
	l.print(result{"the same with the binary and the engine's helpers", all, "MB"}, "", "", "", "", "")
	return nil
}

// checkNoBoxRuns matters because another process would carry a share of the binary.
func checkNoBoxRuns() error {
	if slices.ContainsFunc(processes(), isBox) {
		return errors.New("a process of an earlier box is still running")
	}
	return nil
}

func processes() []string {
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	return dirs
}

func isBox(process string) bool {
	program, err := os.Stat(process + "/exe")
	box, boxErr := os.Stat(os.Getenv("BOX_E2E_BIN") + "/box")
	return err == nil && boxErr == nil && os.SameFile(program, box)
}

func megabytes(sizes []byte, field string) float64 {
	_, rest, _ := bytes.Cut(sizes, []byte("\n"+field+":"))
	var kibibytes float64
	_, _ = fmt.Sscan(string(rest), &kibibytes)
	return kibibytes * 1024 / 1e6
}
