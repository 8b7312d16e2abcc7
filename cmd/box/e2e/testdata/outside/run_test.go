package box_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"

	"box/box"
)

func TestStreams(t *testing.T) {
	b := open(t, box.Options{Env: []string{"NAME", "GIVEN=1"}})
	if result, err := b.Run(t.Context(), shell("cat; echo out; echo err >&2; exit 3")); err != nil || result.Status != 3 {
		t.Errorf("with no streams: %+v, %v", result, err)
	}

	var both bytes.Buffer
	cmd := shell("for i in $(seq 500); do echo out; echo err >&2; done")
	cmd.Stdout, cmd.Stderr = &both, &both
	if _, err := b.Run(t.Context(), cmd); err != nil || both.String() != strings.Repeat("out\nerr\n", 500) {
		t.Errorf("one writer for both got %d bytes, out of order: %v", both.Len(), err)
	}

	signals, sizes := make(chan syscall.Signal), make(chan box.TerminalSize)
	close(signals)
	close(sizes)
	cmd = shell("read line; stty size")
	cmd.Stdin = strings.NewReader("\n") // the terminal echoes it
	cmd.Terminal, cmd.Signals, cmd.Resize = &box.TerminalSize{Columns: 90, Rows: 30}, signals, sizes
	if got := output(t, b, cmd); got != "\r\n30 90\r\n" {
		t.Errorf("with closed channels, the size is %q", got)
	}

	output(t, b, shell(`test "$NAME" && test "$GIVEN" && test -z "$PROJECT"`))
	for _, entry := range []string{"PROJECT", "=x", "A=\x00"} {
		if _, err := b.Run(t.Context(), box.Command{Args: []string{"true"}, Env: []string{entry}}); box.Hint(err) == "" {
			t.Errorf("the variable %q: %v", entry, err)
		}
	}
}

// start returns once the script has written a byte. It can't write more until out is read.
func start(t *testing.T, ctx context.Context, b *box.Box, script string) (in io.WriteCloser, out io.Reader, ended <-chan error) {
	inR, inW := io.Pipe()
	outR, outW := io.Pipe()
	t.Cleanup(func() { _, _ = inW.Close(), outR.Close() })
	done := make(chan error, 1)
	go func() {
		cmd := shell(script)
		cmd.Stdin, cmd.Stdout = inR, outW
		_, err := b.Run(ctx, cmd)
		_ = outW.Close()
		done <- err
	}()
	if _, err := outR.Read(make([]byte, 1)); err != nil {
		t.Fatal(<-done)
	}
	return inW, outR, done
}

func TestCancelEndsOneCommand(t *testing.T) {
	opening, opened := context.WithCancel(t.Context())
	b, err := box.Open(opening, box.Options{})
	if opened(); err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	in, out, bystander := start(t, t.Context(), b, "echo; read word; echo $word")

	ctx, cancel := context.WithCancel(t.Context())
	_, _, polite := start(t, ctx, b, "echo; sleep 600")
	_, _, deaf := start(t, ctx, b, "trap '' TERM; echo; sleep 600")
	_, _, unread := start(t, ctx, b, "trap '' TERM; yes")
	cancel()
	_, late := b.Run(ctx, shell("touch /tmp/late"))
	for _, err := range []error{<-polite, <-deaf, <-unread, late} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled command: %v", err)
		}
	}

	_, _ = io.WriteString(in, "alive\n")
	if said, _ := io.ReadAll(out); !check(t, <-bystander) || string(said) != "alive\n" {
		t.Errorf("the other command said %q", said)
	}
	output(t, b, shell("test ! -e /tmp/late"))
}

func TestClose(t *testing.T) {
	b, other := open(t, box.Options{}), open(t, box.Options{})
	_, _, running := start(t, t.Context(), b, "exec 9>/tmp/lock; flock 9 && echo; exec sleep 600")
	together(3, func(int) { check(t, b.Close()) })
	_, after := b.Run(t.Context(), shell("true"))
	for i, err := range []error{<-running, after, b.Keep(t.Context())} {
		if !errors.Is(err, box.ErrClosed) {
			t.Errorf("call %d: %v", i, err)
		}
	}

	// The box runs on for its other user, without that command.
	output(t, other, shell("test -e /tmp/lock && flock --timeout 20 /tmp/lock true"))
	_, _, running = start(t, t.Context(), other, "echo; sleep 600")
	if check(t, other.Close()); !errors.Is(<-running, box.ErrClosed) {
		t.Error("the last user's command did not end with ErrClosed")
	}
}
