//go:build linux

package box

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"box/box/internal/disk"
	"box/box/internal/guest"
	"box/box/internal/sidecar"
)

// StatusTimeout is the exit status of a command that ran out of time.
const StatusTimeout = 124

// A Command is a program to run in a box.
type Command struct {
	// Args are the program and its arguments. With none, it is the image's shell.
	Args []string
	// Env adds variables, as NAME=VALUE.
	Env []string
	// Timeout, if not zero, ends the command.
	Timeout time.Duration
	// Unlisted keeps the command line out of [UndoHistory], as for housekeeping. What it changes is still recorded.
	Unlisted bool

	// A nil Stdin is empty. Another may be read once more after the command has ended.
	Stdin io.Reader
	// A nil Stdout discards. If Stderr is nil or the same writer, both outputs go to Stdout, in order.
	Stdout, Stderr io.Writer

	// Terminal, if set, is the first size of a terminal. It is stdin and stdout, unless it is shared.
	Terminal *TerminalSize
	Resize   <-chan TerminalSize
	// TerminalModes, if set, are its first modes.
	TerminalModes *unix.Termios
	// TerminalPixels, if set, is asked for its size in pixels at the start and at each Resize.
	TerminalPixels func() (width, height uint16)
	// SharedTerminal, if set, says which streams it is, and takes over its input and output.
	SharedTerminal *SharedTerminal
	// Signals are passed on to the command.
	Signals <-chan syscall.Signal
}

// A TerminalSize counts characters.
type TerminalSize = struct{ Columns, Rows uint16 }

// A SharedTerminal is the controlling terminal of a command whose stdin or stdout
// is redirected. Other programs may be using the real terminal meanwhile, as in a pipeline.
type SharedTerminal = struct {
	// Stdin, Stdout and Stderr say which of the command's streams are the terminal.
	Stdin, Stdout, Stderr bool
	// Keys may be read once more after the command has ended.
	Keys   io.Reader
	Screen io.Writer
	// Use is told what the command needs of the real terminal, ahead of the output that depends on it.
	Use func(TerminalUse)
}

// A TerminalUse is what a command needs of a shared terminal. The zero value only writes to it.
type TerminalUse = struct {
	// Reading means that the command waits for a line.
	Reading bool
	// Raw means that it has changed the modes, and needs each key as it is typed, without an echo.
	Raw bool
	// RawOutput means that it also needs its line feeds left alone.
	RawOutput bool
}

// A Result is how a command ended.
type Result struct {
	// Status is the command's, 128+N for a signal, [StatusTimeout], or 126 or 127 as in a shell.
	Status int
	// Cause is nil unless box knows more of a failure than the status says, such as the limit behind it.
	Cause error
	// Limit is the key of the setting that the command ran into, "timeout", or empty.
	Limit string
	// Refused lists the hosts that the proxy refused meanwhile, and that [Allow] can open.
	Refused []string

	usage guest.Usage
}

var errTimeout = errors.New("timeout")

// Run runs a command and waits for it. A command that fails is not an error.
// If ctx ends first, so does the command, and the error is its cause. A Write
// that is still blocked some seconds after that is left behind.
func (b *Box) Run(ctx context.Context, cmd Command) (result Result, err error) {
	if slices.ContainsFunc(cmd.Args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		return Result{}, errors.New("an argument has a NUL byte")
	}
	if err := cmp.Or(b.checkOpen(), context.Cause(ctx), checkPairs(cmd.Env)); err != nil {
		return Result{}, err
	}
	for _, route := range b.routes {
		if err := route.checkEnv(cmd.Env); err != nil {
			return Result{}, err
		}
	}
	if err := b.checkMasks(ctx); err != nil {
		return Result{}, err
	}
	if cmd.Timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, cmd.Timeout, errTimeout)
		defer cancel()
	}
	env := environment(slices.Clone(b.env))
	if len(cmd.Env) > 0 {
		env.add(cmd.Env...)
		b.provideUserFiles(&env)
	}
	if !cmd.Unlisted {
		b.state.noteCommand(cmd.Args)
	}
	log, started := b.state.logFromNow(), time.Now()
	defer func() { b.recorder.note(cmd.Args, started, result) }()

	exit, err := b.guest.Run(ctx, b.limited(guest.Command{
		Args: cmd.Args, Env: env, Dir: b.dir, Measure: b.recorder != nil,
		Stdin: cmd.Stdin, Stdout: cmd.Stdout, Stderr: cmd.Stderr,
		Terminal: cmd.Terminal, Resize: cmd.Resize, Signals: cmd.Signals,
		Modes: cmd.TerminalModes, Pixels: cmd.TerminalPixels, Shared: cmd.SharedTerminal,
	}))
	entries, _ := log.next()
	result = Result{Status: exit.Status, Cause: b.explain(exit.Cause, cmd), Refused: b.state.remedies(entries), usage: exit.Usage}
	if limit, cause := b.settings.limitHit(exit.Cause, entries); cause != nil {
		result.Limit, result.Cause = limit, cause
	}
	switch cause := context.Cause(ctx); {
	case b.closed.Load() && (err != nil || exit.Status > 128):
		return result, b.checkOpen()
	case cause != nil:
		b.cutShort.Store(true)
		if errors.Is(err, guest.ErrLost) { // the guest did not comply
			if err := Stop(context.WithoutCancel(ctx), b.Name(), b.reporter); err != nil && !errors.Is(err, ErrNotFound) {
				return result, err
			}
		}
		if !errors.Is(cause, errTimeout) {
			return result, cause
		}
		result.Limit = limitTimeout
		result.Status, result.Cause = StatusTimeout, problem("allow more time with --timeout", "timed out after %s", cmd.Timeout)
	case errors.Is(err, guest.ErrLost):
		hint := fmt.Sprintf("it was stopped, or ran out of memory (--memory %s) or processes (--pids %d); the next command starts it again", b.settings.Memory, b.settings.Pids)
		return result, problem(hint, "%s ended before its command did", b.Name())
	case err != nil:
		return result, problem("check where the output goes, such as a full disk", "some output was lost: %w", err)
	case result.Cause == nil && 0 < exit.Status && exit.Status < 128 && sidecar.Orphaned(b.state.file(socketsFolder)):
		result.Cause = problem("restart it after: box stop "+b.Name(), "the proxy of %s has ended, so it has no network", b.Name())
	}
	return result, nil
}

// limited gives a command what every one in the box has.
func (b *Box) limited(cmd guest.Command) guest.Command {
	cmd.Umask, cmd.CPUTime, cmd.FileSize = umask(), time.Duration(b.settings.CPUTime), int64(b.settings.FileSize)
	return cmd
}

// umask reads this process's, which the system call can do only by changing it.
func umask() uint32 {
	mask := uint32(0o022)
	status, _ := os.ReadFile("/proc/self/status")
	_, rest, _ := strings.Cut(string(status), "\nUmask:")
	_, _ = fmt.Sscanf(rest, "%o", &mask)
	return mask
}

// explain puts a guest's word for a failure into the user's terms.
func (b *Box) explain(cause guest.Cause, cmd Command) error {
	var program string
	if len(cmd.Args) > 0 {
		program = cmd.Args[0]
	}
	switch cause {
	case guest.CauseNotFound:
		hint := "install it in the box, or choose an image that has it with --image"
		if strings.ContainsAny(program, " |;&") {
			hint = "for a line of shell, use: box run -- sh -c '...'"
		} else if strings.Contains(program, "/") && !disk.Within(program, b.project) {
			hint = "a box sees only its project; add other paths with --mount"
		}
		return problem(hint, "%s: command not found", program)
	case guest.CauseNoInterpreter:
		return problem("check its #! line and its line endings, or choose another image with --image", "%s: its interpreter is not in the box", program)
	case guest.CauseNotExecutable:
		return problem("check that it is a program, with: chmod +x "+program, "%s: not executable", program)
	case guest.CauseNoShell:
		return problem("run a program with box run, or choose another image with --image", "the image %s has no shell", cmp.Or(b.settings.Image, "of "+b.Name()))
	case guest.CauseStopped:
		return problem("box stop or its engine did that; the next command starts it again", "%s was stopped before its command ended", b.Name())
	case guest.CauseNoDir:
		return problem("start from the project's top, "+b.project, "the folder %s is not in the box", b.dir)
	}
	return nil
}
