//go:build linux

package watch

import (
	"io"
	"time"

	"box/box/internal/disk"
	"box/proxy/relay"
)

// askTimeout is how long Ask waits for a process that may have been suspended.
const askTimeout = 100 * time.Millisecond

// Serve sends a mark to each client of a Unix socket, until stop is called.
func (f *Folder) Serve(socket string) (stop func()) {
	l, err := disk.Listen(socket)
	if err != nil {
		return func() {} // clients then can't tell, and look at every file
	}
	go func() {
		for conn := range relay.Accepted(l.AcceptUnix) {
			_, _ = io.WriteString(conn, f.Mark())
			_ = conn.Close()
		}
	}()
	return func() { _ = l.Close() }
}

// Ask returns the [Folder.Mark] of the process that serves socket, or "" if there is none.
func Ask(socket string) string {
	conn, err := disk.Dial(socket)
	if err != nil {
		return ""
	}
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(askTimeout))
	mark, err := io.ReadAll(conn)
	if err != nil {
		return ""
	}
	return string(mark)
}
