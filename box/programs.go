//go:build linux

package box

import (
	"os/exec"

	"box/box/internal/inside"
)

func init() { inside.LookPath = lookPathFor }

// HostCommand is [exec.Command] for a program that runs on the host, outside any
// box. The program, and those on its PATH, are never ones that a box could have
// written. It starts in the root folder, away from any project's files.
func HostCommand(name string, args ...string) (*exec.Cmd, error) {
	h, err := newHost()
	if err != nil {
		return nil, err
	}
	path, err := h.lookPath(name)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = "/", h.environ()
	return cmd, nil
}

func lookPathFor(project, name string) (string, error) {
	h, err := newHost()
	if err != nil {
		return "", err
	}
	h.project = project
	return h.lookPath(name)
}
