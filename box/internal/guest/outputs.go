//go:build linux

package guest

import (
	"errors"
	"io"
	"reflect"
)

// merged reports whether both outputs go to Stdout. If they share a writer, sending them separately
// would race.
func (cmd Command) merged() bool {
	return cmd.Stderr == nil || reflect.ValueOf(cmd.Stderr).Comparable() && cmd.Stderr == cmd.Stdout
}

var errBlocked = errors.New("the output was not being read")

// An impatientWriter abandons a blocked Write once giveUp is closed. That lets a command whose
// output nobody reads end without closing the connection, which other commands share. After an
// error, the abandoned Write may still be using p.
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
