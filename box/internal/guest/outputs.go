//go:build linux

package guest

import (
	"errors"
	"io"
	"reflect"
)

// merged reports whether both outputs go to Stdout. Sent apart, they would
// race in a writer that they share.
func (cmd Command) merged() bool {
	return cmd.Stderr == nil || reflect.ValueOf(cmd.Stderr).Comparable() && cmd.Stderr == cmd.Stdout
}

var errBlocked = errors.New("the output was not being read")

// An impatientWriter leaves a blocked Write behind once giveUp is closed. So a
// command whose output nobody reads can still end, and needn't take the
// connection's other commands with it. After an error, p may still be in use.
type impatientWriter struct {
	w      io.Writer
	giveUp <-chan struct{}
}

func impatient(w io.Writer, giveUp <-chan struct{}) io.Writer {
	if w == nil {
		return nil
	}
	return impatientWriter{w, giveUp}
}

func (w impatientWriter) Write(p []byte) (int, error) {
	var n int
	done := make(chan error, 1)
	go func() {
		var err error
		n, err = w.w.Write(p)
		done <- err
	}()
	select {
	case err := <-done:
		return n, err
	case <-w.giveUp:
		return 0, errBlocked
	}
}
