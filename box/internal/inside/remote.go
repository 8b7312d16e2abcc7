//go:build linux

package inside

import (
	"context"
	"net"
)

// A Remote is what an SSH server needs of an open box, beyond running commands.
type Remote struct {
	// SFTP is the command line of a file server on stdin and stdout.
	SFTP []string
	// Dial connects to a server on the box's loopback, and to none of box's own ports there.
	Dial func(ctx context.Context, port uint16) (net.Conn, error)
	// Collect brings the box's commits back now.
	Collect func(ctx context.Context, notice func(string))
	// Wait returns when the box has been stopped or closed.
	Wait func()
}

// An OpenBox is a *box.Box, which this package can't name.
type OpenBox interface{ Name() string }

var (
	// RemoteOf lasts as long as the box is open.
	RemoteOf func(OpenBox) (Remote, error)
	// ProjectOf is for a box that exists.
	ProjectOf func(name string) (string, error)
)
