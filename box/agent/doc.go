//go:build linux

// Package agent runs a coding agent in a box, with its prompts off and its key
// outside, and reports what it did.
//
// A report's commits, files and hosts are the host's own findings. Its result,
// tokens and cost are the agent's word, and so is that it finished.
package agent

import (
	"fmt"

	"box/box"
)

func problem(hint, format string, args ...any) error {
	return &box.Error{Err: fmt.Errorf(format, args...), Hint: hint}
}
