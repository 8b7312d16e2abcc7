package guest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"syscall"

	"golang.org/x/crypto/ssh"
)

// Dial connects to a port on the box's loopback. The connection ends with the
// client, and has no half-close. If nothing listens, the error is ECONNREFUSED.
func (c *Client) Dial(ctx context.Context, port uint16) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	channel, err := c.conn.DialContext(ctx, "tcp", net.JoinHostPort("localhost", strconv.Itoa(int(port))))
	if err != nil {
		// The guest's own words stay out of the error.
		reason := cmp.Or(ctx.Err(), ErrLost)
		if _, ok := errors.AsType[*ssh.OpenChannelError](err); ok {
			reason = syscall.ECONNREFUSED
		}
		return nil, fmt.Errorf("connecting to port %d in the box: %w", port, reason)
	}
	// A channel has no deadlines, and its Read outlasts Close until the guest
	// agrees. A pipe in between leaves both to the host.
	ours, theirs := net.Pipe()
	go func() {
		defer channel.Close()
		_, _ = io.Copy(channel, theirs)
		// After a failed write there may still be an answer to read.
		_, _ = io.Copy(io.Discard, theirs)
	}()
	go func() {
		defer theirs.Close()
		_, _ = io.Copy(theirs, channel)
	}()
	return ours, nil
}
